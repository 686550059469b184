"""The paper's generator and its style autoencoder, with a plan of its own for each player.

The generator's loss is debiased FMD under a converged plan. The extractor keeps the smooth plan of
its flagfile. It needs the judges extra, and it resumes.
"""

import argparse

import tensorflow as tf

from fm_gan_tf.main import main
from fm_gan_tf.models.critics import Critic, Logs
from fm_gan_tf.nn.critic_losses import Losses
from fm_gan_tf.ot import FeatureMoversDistance
from run_scripts.experiments import arguments
from run_scripts.results import coverage, style_transfer


class TwoPlans(Critic):
    extractors_plan = (0.3, 2)  # Beta and iterations, as in generate_fm_gan_latent.

    def __init__(self, extractor, **kwargs) -> None:
        super().__init__(extractor, **kwargs)
        self.exact = FeatureMoversDistance(0.1, 50, tolerance=None, debiased=True)
        self.smooth = FeatureMoversDistance(*self.extractors_plan, tolerance=None, debiased=True)

    def compare(self, real: tf.Tensor, fake: tf.Tensor) -> tuple[Losses, Logs]:
        exact, error = self.exact(real, fake, return_error=True)
        losses = Losses(generator=exact, critic=-self.smooth(real, fake))
        return losses, {"fmd": exact, "marginal_error": error}


class TwoPlansForStyle(TwoPlans):
    extractors_plan = (0.5, 5)


def train(name: str, flags: list[str], options: argparse.Namespace) -> None:
    """In this process, which knows the critics above."""
    folder = options.runs / name
    if not (folder / "metrics.json").exists():
        assert not main([*flags, f"--output_dir={folder}"])


def generator(options: argparse.Namespace) -> None:
    flags = ["--flagfile=generate_fm_gan_latent", "--critic=TwoPlans", "--num_samples=200"]
    if options.data:
        flags.append(f"--data_dir={options.data}")
    train("coco-two_plans-0", flags, options)
    coverage.latent(coverage.Experiment("coco", options), "two_plans")


def style(options: argparse.Namespace) -> None:
    name = "autoencoder-two_plans-0"
    flags = ["--flagfile=style_transfer_autoencoder", "--critic=TwoPlansForStyle"]
    train(name, [*flags, *style_transfer.shared_flags(options)], options)
    style_transfer.compare({name: options.runs / name}, "two_plans-compared", options)


if __name__ == "__main__":
    parts = {"generator": generator, "style": style}
    chosen = arguments(__doc__, parts)
    for part in chosen.parts:
        parts[part](chosen)
