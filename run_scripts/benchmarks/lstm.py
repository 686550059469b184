"""Our LSTM layer against Keras's LSTM, on the same batches.

Each runs forward and backward under XLA, at a default model's size. Run it on an idle machine.
"""

import os

os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")  # as the command line does

import timeit
from collections.abc import Callable

import keras
import tensorflow as tf

from fm_gan_tf.nn import lstm
from run_scripts.experiments import print_table

SHAPES = {"generate": (64, 13, 256), "style_transfer": (96, 17, 128)}  # batch, time, width


def gradient_step(layer: keras.Layer, inputs: tf.Tensor) -> Callable[[], object]:
    @tf.function(jit_compile=True, autograph=False)
    def step(inputs: tf.Tensor) -> list[tf.Tensor]:
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            loss = tf.reduce_sum(layer(inputs) ** 2)
        return tape.gradient(loss, [inputs, *(weight.value for weight in layer.weights)])

    step(inputs)
    return lambda: step(inputs)


if __name__ == "__main__":
    rows = [["Model", "Batch, time, width", "Ours, ms", "Keras over ours"]]
    for task, shape in SHAPES.items():
        inputs, ours = tf.random.normal(shape), lstm.Lstm(shape[-1], shape[-1])
        stock = keras.layers.LSTM(shape[-1], return_sequences=True)
        stock.build(shape)
        steps = [gradient_step(layer, inputs) for layer in (ours, stock)]
        rounds = [[timeit.timeit(step, number=3) / 3 for step in steps] for _ in range(15)]
        own, *others = map(min, zip(*rounds, strict=True))
        ratios = (f"{other / own:.2f}" for other in others)
        rows.append([f"`{task}`", ", ".join(map(str, shape)), f"{1000 * own:.0f}", *ratios])
    print_table(rows)
