"""Applies a recovered key or a trained generator to text."""

import dataclasses
import functools
import re
from collections.abc import Callable, Iterable

from fm_gan_tf.data.ciphers import substitute
from fm_gan_tf.data.sentences import PAD, Sentences
from fm_gan_tf.data.text_files import normalise
from fm_gan_tf.data.tokenizer import detokenize as join_words
from fm_gan_tf.messages import note
from fm_gan_tf.tasks.decipher.network import NetworkArchitecture
from fm_gan_tf.tasks.decipher.problem import Alphabets, Side
from fm_gan_tf.tasks.decipher.settings import NetworkSettings
from fm_gan_tf.training.checkpoints import Checkpoint
from fm_gan_tf.training.run_folder import VOCABULARY_FILE, RunFolder

UNREAD = "<?>"


def spell(ids: Iterable[int], tokens: tuple[str, ...]) -> list[str]:
    return [tokens[i] if i > PAD else UNREAD for i in ids]


@dataclasses.dataclass(frozen=True)
class Decipherer:
    alphabets: Alphabets
    decipher: Callable[[Sentences], Sentences]

    @classmethod
    def of_run(cls, run: RunFolder) -> "Decipherer":
        if run.settings.get("architecture") != "ciphergan":
            key = Checkpoint.latest(run)["key"]
            alphabets = Alphabets.from_json(run.read_json(VOCABULARY_FILE))
            return cls(alphabets, functools.partial(substitute, key=key))
        alphabets = Alphabets.from_json(run.read_json(VOCABULARY_FILE))
        period = run.config["facts"]["period"]
        networks = NetworkArchitecture(NetworkSettings.pick(run.settings), alphabets, period)
        Checkpoint.latest(run).restore(networks.weights)
        return cls.of_networks(alphabets, networks)

    @classmethod
    def of_networks(cls, alphabets: Alphabets, networks: NetworkArchitecture) -> "Decipherer":
        return cls(alphabets, functools.partial(networks.translate, Side.PLAIN))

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


def _spaced_like(line: str, characters: list[str]) -> str:
    remaining = iter(characters)
    return re.sub(r"\S", lambda _: next(remaining), normalise(line)) + "".join(remaining)
