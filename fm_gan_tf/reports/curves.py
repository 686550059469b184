"""Draws a TensorBoard scalar of several runs."""

from collections.abc import Mapping

from etils import epath
from tensorboard.backend.event_processing.event_file_loader import EventFileLoader
from tensorboard.util.tensor_util import make_ndarray

from fm_gan_tf import storage
from fm_gan_tf.reports.figures import literal_legend, new_figure, to_png


def read_scalar(folder: epath.Path, tag: str) -> dict[int, float]:
    """By step. Where a resumed run logged a step again, the later value counts."""
    files = (folder / name for name in storage.matching(folder, "events.out.tfevents.*"))
    events = (event for file in files for event in EventFileLoader(str(file)).Load())
    found = {
        e.step: make_ndarray(v.tensor) for e in events for v in e.summary.value if v.tag == tag
    }
    return {step: float(found[step]) for step in sorted(found)}


def plot_scalar(
    runs: Mapping[str, epath.Path], tag: str, level: tuple[str, float] | None = None
) -> bytes:
    """A run with a single value, such as a solver's, is a dashed line. So is `level`."""
    figure = new_figure(7.5, 3.6)
    axes, curves = figure.subplots(), {name: read_scalar(path, tag) for name, path in runs.items()}
    curves |= {level[0]: {0: level[1]}} if level else {}
    curves, handles = {name: values for name, values in curves.items() if values}, []
    for number, values in enumerate(curves.values()):
        if len(values) == 1:
            handles.append(axes.axhline(*values.values(), color=f"C{number}", linestyle="--"))
        else:
            handles += axes.plot(list(values), list(values.values()), color=f"C{number}")
    axes.set(xlabel="step", ylabel=tag)
    literal_legend(figure, handles, list(curves))
    return to_png(figure)
