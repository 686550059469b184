from fm_gan_tf.reports.figures import literal_legend, new_figure, to_png


def test_a_long_legend_fits_in_the_picture():
    figure = new_figure(6, 3)
    axes = figure.subplots()
    handles = [axes.plot(n, n, "o")[0] for n in range(40)]
    literal_legend(figure, handles, [f"system {n}" for n in range(40)])
    to_png(figure)
    box = figure.legends[0].get_window_extent()
    assert 0 <= box.y0 < box.y1 <= figure.bbox.height
