"""LM score (quality) and reverse LM score (diversity), after Cífka et al. (2018)."""

import dataclasses
import hashlib
import json
import tempfile

import numpy as np

from fm_gan_tf.data.rows import Rows, digest, hold_out
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.language_modeling.generator import Generator, Likelihood
from fm_gan_tf.language_modeling.mle import Mle
from fm_gan_tf.language_modeling.settings import GeneratorSettings, LmScoreSettings
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.metrics.text_scores import Scores
from fm_gan_tf.runs.config import TrainConfig
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.runs.stages import train_once
from fm_gan_tf.training.settings import RunSettings

_SEED = 1_000_003  # Unlike a user's, so that the scoring model is no twin of the one it scores.
_VALIDATION_SHARE = 0.05
_MOST_VALIDATION = 1000


class LmScorer:
    """One model scores every system. Reverse models all have its vocabulary and one recipe."""

    def __init__(self, corpus: Corpus, settings: LmScoreSettings, parent: str = "runs") -> None:
        self._test = corpus.test
        self._recipe = {
            "seed": _SEED,
            "hidden_size": settings.scoring_size,
            "train_steps": settings.scoring_steps,
            "batch_size": 32,
            "learning_rate": 0.01,
            "dropout": 0.2,
            "recurrent_dropout": 0.0,
            "word_dropout": 0.02,
            "average_decay": 0.99,
            "patience": 1,
            "jit_compile": False,  # Compiling takes longer than it saves on so small a model.
        }
        name = digest([[corpus.fingerprint, json.dumps(self._recipe)]])[:12]
        folder = settings.scoring_dir
        if folder:
            self._run = RunFolder.open(folder, "generate", flag="scoring_dir")
        else:
            note(f"The scoring model is in {parent}/scoring-{name}.")
            self._run = self._fit(f"{parent}/scoring-{name}", corpus)
        if self._run.config["method"] != "mle":
            raise UserError(f"--scoring_dir: {folder} is not a run of --method=mle.")
        if self._run.config["data_hash"] != corpus.fingerprint:
            note(f"The scoring model in {folder} was trained on other text.")
        self._model = Generator.of_run(self._run)
        weights = b"".join(weight.numpy().tobytes() for weight in self._model.model.weights)
        self.identity = hashlib.sha256(weights + json.dumps(self._recipe).encode()).hexdigest()[:12]

    def _fit(self, folder: str, corpus: Corpus) -> RunFolder:
        settings = GeneratorSettings.pick(self._recipe)
        config = TrainConfig(
            task="generate",
            method="mle",
            output_dir=folder,
            settings=settings,
            run=RunSettings(_SEED),
        )
        return train_once(config, corpus, lambda: Mle(corpus, settings, _SEED))

    def _reverse(self, samples: Rows) -> Likelihood:
        """How likely the test text is to a model trained on the samples. Results are kept."""
        name = f"reverse/{digest([[self.identity], *samples, *self._test])[:16]}.npz"
        if not (self._run.path / name).exists():
            note(f"Training a reverse model on {len(samples):,} samples.")
            train, validation = hold_out(samples, _VALIDATION_SHARE, _MOST_VALIDATION)
            corpus = Corpus(
                train, validation or train, [], self._model.vocabulary, self._model.model.ends
            )
            with tempfile.TemporaryDirectory() as folder:
                likelihood = Generator.of_run(self._fit(folder, corpus)).likelihood(self._test)
            self._run.write_arrays(name, dataclasses.asdict(likelihood))
        return Likelihood(**self._run.read_arrays(name))

    def forward(self, samples: Rows) -> np.ndarray:
        """A value for each sample, whose mean is the nats per token."""
        return self._model.likelihood(samples).by_sentence()[0]

    def add_to(self, scores: Scores, samples: Rows) -> None:
        scores.by_sentence["lm_score"] = self.forward(samples)
        scores.by_sentence["reverse_lm_score"] = self._reverse(samples).by_sentence()[0]
