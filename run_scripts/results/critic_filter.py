"""Tries an FM-GAN run's critic as a filter: prints the better half of twice as many samples.

A sample's dual potential is how fast FMD would grow if that sample had more weight. It is high
for samples unlike real text, and for kinds that the generator writes too often.
"""

import argparse

import numpy as np
import ot

from fm_gan_tf.data.rows import Rows, to_text
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.language_modeling.generator import Generator
from fm_gan_tf.language_modeling.settings import Sampling
from fm_gan_tf.models import FeatureCritic
from fm_gan_tf.nn.relaxations import embed_tokens
from fm_gan_tf.nn.text_cnn import TextCnn
from fm_gan_tf.training.checkpoints import Checkpoint, named_weights
from fm_gan_tf.training.run_folder import RunFolder

BLOCK = 500  # samples in one transport problem


def filtered(run: RunFolder, count: int) -> Rows:
    generator, corpus, settings = Generator.of_run(run), Corpus.load(run), run.settings
    cnn = TextCnn(generator.model.size, settings["filters"], settings["features"], name="cnn")
    critic = FeatureCritic(cnn, centre=settings["centre_features"])
    Checkpoint.latest(run).restore(named_weights(critic=[critic]))

    def features(rows: Rows) -> np.ndarray:
        text = corpus.encode(rows)
        return critic.features(embed_tokens(generator.model.words, text.padded(text.lengths.max())))

    samples, rng, potentials = generator.sample(Sampling(2 * count)), np.random.default_rng(0), []
    for first in range(0, len(samples), BLOCK):
        real = [corpus.train[i] for i in rng.integers(len(corpus.train), size=BLOCK)]
        both = critic.whole_batch(features(real), features(samples[first : first + BLOCK]))
        cost = ot.dist(*(x.numpy().astype(float) for x in both), metric="cosine")
        potential = ot.emd([], [], cost, log=True)[1]["v"]
        potentials.extend(potential - potential.mean())
    return [samples[i] for i in np.sort(np.argsort(potentials)[:count])]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", help="folder of an fm_gan run")
    parser.add_argument("--count", type=int, default=10_000, help="samples to keep")
    options = parser.parse_args()
    print(to_text(filtered(RunFolder.open(options.run, "generate"), options.count)), end="")
