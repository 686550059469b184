"""Checks the loss of --flagfile=decipher_exact against POT's exact cost.

It does so along a short run, in which the critic is ahead and the features are clustered, and with
the last weights of each run that it is given.
"""

import argparse
import itertools
from typing import Any

import numpy as np
import ot
import scipy.spatial

from fm_gan_tf.cli.flags import parse
from fm_gan_tf.commands import Command
from fm_gan_tf.decipher.data.problem import load_problem
from fm_gan_tf.decipher.recipes.grid_exact import pool
from fm_gan_tf.decipher.task import build_objective
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.ot import FeatureMoversDistance
from fm_gan_tf.ot.points import Points
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.training.loop import Callback, Trainer, fit
from run_scripts.experiments import print_table

SHORT_RUN = 300  # Steps.
EVERY = 50
BATCHES = 4  # In each check.


def relative_errors(objective: Any, first_batch: int) -> list[float]:
    """Of each distance in the generator's debiased loss, which is between halves of the bags."""
    plain = FeatureMoversDistance(**objective.fmd.ipot.solver_settings)
    errors = []
    for number, batch in enumerate(objective.batches(first_batch).take(BATCHES), first_batch):
        _, real, fake = objective.decipher(batch, Rng(0, number))
        real = Points(pool(real, objective.bag_size), None)
        fake = Points(pool(fake, objective.bag_size), None)
        real_1, real_2 = real.halves(fake.fingerprint())
        fake_1, fake_2 = fake.halves(fake.fingerprint())
        for left, right in itertools.product((real_1, fake_1), (real_2, fake_2)):
            cost = scipy.spatial.distance.cdist(left.features, right.features, "cosine")
            found = float(plain(left.features, right.features))
            errors.append(abs(found / ot.emd2([], [], cost) - 1))
    return errors


class Check(Callback):
    def __init__(self) -> None:
        self.errors: dict[str, list[float]] = {}

    def after_steps(self, trainer: Trainer) -> None:
        if trainer.step % EVERY == 0:
            self.errors[f"Step {trainer.step}"] = relative_errors(trainer.objective, trainer.step)


def of_a_stored_run(folder: str) -> list[float]:
    config = Command.of(parse([f"--output_dir={folder}"])).training
    objective = build_objective(config, load_problem(config))
    checkpoint = Checkpoint.latest(config.resumed)
    checkpoint.restore(objective.generators.all_weights | objective.critics.all_weights)
    return relative_errors(objective, int(checkpoint["step"]))


def along_a_short_run() -> dict[str, list[float]]:
    config = Command.of(parse(["--flagfile=decipher_exact", "--overwrite_output"])).training
    data = load_problem(config)
    check = Check()
    fit(lambda: build_objective(config, data), SHORT_RUN, callbacks=[check])
    return check.errors


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", help="folders of finished runs")
    found = {folder: of_a_stored_run(folder) for folder in parser.parse_args().runs}
    rows = [["Weights", "Mean error", "Largest error"]]
    for name, errors in (found | along_a_short_run()).items():
        rows.append([name, f"{np.mean(errors):.3%}", f"{np.max(errors):.3%}"])
    print_table(rows)
