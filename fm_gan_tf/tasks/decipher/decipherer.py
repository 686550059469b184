"""Applies a recovered key or a trained generator to text."""

import dataclasses
import functools
import re
from collections.abc import Callable, Iterable

import keras
import numpy as np

from fm_gan_tf.data.ciphers import substitute
from fm_gan_tf.data.sentences import PAD, Sentences
from fm_gan_tf.data.text_files import normalise
from fm_gan_tf.data.tokenizer import detokenize as join_words
from fm_gan_tf.messages import note
from fm_gan_tf.models.table import TableGenerator
from fm_gan_tf.tasks.decipher.data.problem import Alphabets, Side
from fm_gan_tf.tasks.decipher.networks.residual import ResidualGenerators
from fm_gan_tf.tasks.decipher.networks.settings import ResidualSettings
from fm_gan_tf.training.checkpoints import Checkpoint
from fm_gan_tf.training.run_folder import VOCABULARY_FILE, RunFolder

UNREAD = "<?>"
_KEY_LOGIT = np.float32(20)  # of the symbol that a key gives; the others have 0


def spell(ids: Iterable[int], tokens: tuple[str, ...]) -> list[str]:
    return [tokens[i] if i > PAD else UNREAD for i in ids]


@dataclasses.dataclass(frozen=True)
class Decipherer:
    alphabets: Alphabets
    decipher: Callable[[Sentences], Sentences]
    build_model: Callable[[], keras.Model]

    @classmethod
    def of_run(cls, run: RunFolder) -> "Decipherer":
        checkpoint = Checkpoint.latest(run)
        alphabets = Alphabets.from_json(run.read_json(VOCABULARY_FILE))
        if run.settings.get("generator") != "ciphergan":
            key = checkpoint["key"]
            build = functools.partial(_key_model, key, len(alphabets.plain))
            return cls(alphabets, functools.partial(substitute, key=key), build)
        period = run.config["facts"]["period"]
        generators = ResidualGenerators(ResidualSettings.pick(run.settings), alphabets, period)
        checkpoint.restore(generators.all_weights)
        return cls.of_generators(alphabets, generators)

    @classmethod
    def of_generators(cls, alphabets: Alphabets, generators: ResidualGenerators) -> "Decipherer":
        decipher = functools.partial(generators.translate, Side.PLAIN)
        return cls(alphabets, decipher, lambda: generators.models[Side.PLAIN])

    @functools.cached_property
    def model(self) -> keras.Model:
        """Cipher ids [batch, time] to logits over plain ids."""
        return self.build_model()

    def predict(self, lines: Iterable[str], detokenize: bool = False) -> list[str]:
        """One line of plaintext for each of ciphertext. A symbol that it cannot read is `<?>`."""
        if isinstance(lines, str):
            raise TypeError("predict takes a list of lines, not one string.")
        lines = list(lines)
        cipher = self.alphabets.cipher.encode(map(self.alphabets.tokenizer, lines))
        plain = cipher.with_ids(self.decipher(cipher).ids * (cipher.ids != PAD))
        if unread := int((plain.ids == PAD).sum()):
            note(f"{unread:,} of {len(plain.ids):,} symbols are unknown, and written {UNREAD}.")
        rows = [spell(row, self.alphabets.plain.tokens) for row in plain]
        if not detokenize:
            return list(map(" ".join, rows))
        if self.alphabets.tokenizer.rule != "characters":
            return list(map(join_words, rows))
        return [_spaced_like(line, row) for line, row in zip(lines, rows, strict=True)]


def _key_model(key: np.ndarray, plain_symbols: int) -> TableGenerator:
    return TableGenerator.of(_KEY_LOGIT * (key[..., None] == np.arange(plain_symbols)), "key")


def _spaced_like(line: str, characters: list[str]) -> str:
    remaining = iter(characters)
    return re.sub(r"\S", lambda _: next(remaining), normalise(line)) + "".join(remaining)
