"""Draws a TensorBoard scalar of several runs."""

from collections.abc import Mapping
from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.util.tensor_util import make_ndarray

from fm_gan_tf.reports.figures import new_figure, to_png


def plot(
    runs: Mapping[str, Path], tag: str, path: Path, level: tuple[str, float] | None = None
) -> None:
    figure = new_figure(6.5, 3.6)
    axes = figure.subplots()
    for name, folder in runs.items():
        events = EventAccumulator(str(folder), {"tensors": 0}).Reload().Tensors(tag)
        values = {event.step: make_ndarray(event.tensor_proto) for event in events}
        axes.plot(list(values), list(values.values()), label=name)
    if level:
        axes.axhline(level[1], color="grey", linestyle="--", label=level[0])
    axes.set(xlabel="step", ylabel=tag)
    axes.legend()
    path.write_bytes(to_png(figure))
