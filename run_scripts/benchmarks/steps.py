"""The FLOP rate of a run's training step, as a share of a large `tf.matmul`'s, and its memory.

Only the matrix products that are left in XLA's optimised program count. Run it on an idle machine.
"""

import os

os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")  # The command line does the same.

import argparse
import math
import re
import resource
import shutil
import tempfile
import timeit
from unittest import mock

import tensorflow as tf

import fm_gan_tf
from fm_gan_tf.training.loop import Trainer
from run_scripts.experiments import print_table

STEPS = 10
_PRODUCT = re.compile(r"(%\S+) = \S+ dot\((%[^,]+),.*lhs_contracting_dims=\{(\d)\}")
_CALL = re.compile(r"(body|calls|to_apply)=(%[^,\s]+)")


def count_flops(hlo: str, length: int) -> int:
    """A loop with no fixed count is the sampler's, which runs to its longest sentence."""
    bodies = dict(re.findall(r"^((?:ENTRY )?%\S+) [^\n]*\{\n(.*?)^\}", hlo, re.M | re.S))

    def flops_of(body: str) -> int:
        shapes = {}
        for name, sizes in re.findall(r"(%\S+) = \w+\[([\d,]+)\]", body):
            shapes[name] = [int(size) for size in sizes.split(",")]
        total = 0
        for line in body.splitlines():
            product = _PRODUCT.search(line)
            call = _CALL.search(line)
            if product:
                result, left, summed_axis = product.groups()
                total += 2 * math.prod(shapes[result]) * shapes[left][int(summed_axis)]
            elif call:
                turns = _turns(line, length) if call[1] == "body" else 1
                total += turns * flops_of(bodies[call[2]])
        return total

    return flops_of(next(body for name, body in bodies.items() if name.startswith("ENTRY")))


def _turns(loop: str, most: int) -> int:
    known = re.search(r'known_trip_count":\{"n":"(\d+)', loop)
    return int(known[1]) if known else most


def matmul_rate(size: int = 2048) -> float:
    square = tf.random.normal([size, size])
    return 2 * size**3 / min(timeit.repeat(lambda: tf.matmul(square, square), number=1, repeat=5))


class _Found(Exception):
    """Carries a trainer out of the command that made it."""


def trainer_of(folder: str) -> Trainer:
    """That of the run's last stage, about to take the step after its checkpoint."""

    def stop(trainer: Trainer, *_: object) -> None:
        if trainer.budget.train_steps == steps:
            raise _Found(trainer)
        take_steps(trainer, *_)

    take_steps = Trainer._take_steps
    steps = fm_gan_tf.Run(folder).settings["train_steps"] + 1
    with tempfile.TemporaryDirectory() as parent, mock.patch.object(Trainer, "_take_steps", stop):
        copy = shutil.copytree(folder, f"{parent}/run")
        try:
            fm_gan_tf.train(output_dir=copy, train_steps=steps, jit_compile=True)
        except _Found as found:
            return found.args[0]
    raise ValueError(f"{folder} takes no more steps.")


def row(folder: str) -> list[str]:
    trainer = trainer_of(folder)
    step = trainer._training_step
    batches = trainer._batches()
    when = (tf.constant(trainer.step), tf.constant(0.0), trainer.phase)
    drawn = [next(batches) for _ in trainer.objective.updates]
    hlo = step._on_replica.experimental_get_compiler_ir(drawn, *when)(stage="optimized_hlo")
    flops = count_flops(hlo, tf.nest.flatten(drawn)[0].shape[-1])
    step.run(batches, *when)
    seconds = timeit.timeit(lambda: step.run(batches, *when), number=STEPS) / STEPS
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    share = flops / seconds / matmul_rate()
    return [folder, f"{flops / 1e9:.1f}", f"{seconds:.3f}", f"{share:.0%}", f"{peak:.1f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", help="folders of runs that take gradient steps")
    rows = [row(folder) for folder in parser.parse_args().runs]
    print_table([["Run", "GFLOP", "Seconds", "Share of `tf.matmul`'s rate", "Peak GB"], *rows])
