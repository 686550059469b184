"""The FLOP rate of the FM-GAN steps, as a share of a large `tf.matmul`'s, and their memory.

Only the matrix products that are left in XLA's optimised program count. Run it on an idle machine.
"""

import os

from fm_gan_tf.commands import TASKS
from fm_gan_tf.training.settings import LoopSettings

os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")  # as the command line does

import argparse
import math
import re
import resource
import timeit

import tensorflow as tf

from fm_gan_tf.generate.methods import fm_gan
from fm_gan_tf.language_modeling import corpus
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.style_transfer.data import corpus as two_styles
from fm_gan_tf.style_transfer.methods import fm_gan as transfer_gan
from fm_gan_tf.training.step import TrainingStep
from run_scripts.experiments import print_table

STEPS = 10


def count_flops(hlo: str, length: int) -> int:
    """A loop with no fixed count is the sampler's, which runs to its longest sentence."""
    bodies = dict(re.findall(r"^((?:ENTRY )?%\S+) [^\n]*\{\n(.*?)^\}", hlo, re.M | re.S))

    def of(body: str) -> int:
        named = re.findall(r"(%\S+) = \w+\[([\d,]+)\]", body)
        shapes, total = {name: list(map(int, dims.split(","))) for name, dims in named}, 0
        for line in body.splitlines():
            pattern = r"(%\S+) = \S+ dot\((%[^,]+),.*lhs_contracting_dims=\{(\d)\}"
            if dot := re.search(pattern, line):
                total += 2 * math.prod(shapes[dot[1]]) * shapes[dot[2]][int(dot[3])]
            elif call := re.search(r"(body|calls|to_apply)=(%[^,\s]+)", line):
                known = re.search(r'known_trip_count":\{"n":"(\d+)', line)
                turns = int(known[1]) if known else length if call[1] == "body" else 1
                total += turns * of(bodies[call[2]])
        return total

    return of(next(body for name, body in bodies.items() if name.startswith("ENTRY")))


def matmul_rate(size: int = 2048) -> float:
    square = tf.random.normal([size, size])
    return 2 * size**3 / min(timeit.repeat(lambda: tf.matmul(square, square), number=1, repeat=5))


def row(folder: str) -> list[str]:
    run = RunFolder.open(folder)
    settings = TASKS[run.config["task"]].methods["fm_gan"].settings.updated(run.settings)
    if run.config["task"] == "generate":
        start = RunFolder.open(f"{folder}/pretrained")
        objective = fm_gan.FmGan(corpus.Corpus.load(run), settings, 0, start)
    else:
        objective = transfer_gan.FmGan(two_styles.Corpus.load(run), settings, 0)
    step = TrainingStep(
        objective, tf.distribute.OneDeviceStrategy("/cpu:0"), 0, settings.part(LoopSettings)
    )
    batches, number = iter(objective.batches(0)), tf.constant(0)
    drawn = [next(batches) for _ in objective.updates]
    hlo = step._on_replica.experimental_get_compiler_ir(drawn, number, 0)(stage="optimized_hlo")
    flops = count_flops(hlo, drawn[0].shape[-1])
    step.run(batches, number)
    seconds = timeit.timeit(lambda: step.run(batches, number), number=STEPS) / STEPS
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    share = flops / seconds / matmul_rate()
    return [
        run.config["task"],
        f"{flops / 1e9:.1f}",
        f"{seconds:.2f}",
        f"{share:.0%}",
        f"{peak:.1f}",
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", help="fm_gan runs of generate or style_transfer")
    rows = list(map(row, parser.parse_args().runs))
    print_table([["Step", "GFLOP", "Seconds", "Share of `tf.matmul`'s rate", "Peak GB"], *rows])
