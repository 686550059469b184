"""Applies a recovered key or a trained generator to text."""

import dataclasses
import functools
import re
from collections.abc import Callable, Iterable

import keras
import numpy as np

from fm_gan_tf.data import plaintext
from fm_gan_tf.data.ciphers import substitute
from fm_gan_tf.data.period import realigned
from fm_gan_tf.data.sentences import PAD, Sentences
from fm_gan_tf.data.spelling import normalise
from fm_gan_tf.data.tokenizer import detokenize as join_words
from fm_gan_tf.data.unpaired import Alphabets, Side
from fm_gan_tf.decipher.data.problem import CipherData
from fm_gan_tf.decipher.networks.residual import Cuts, ResidualGenerators
from fm_gan_tf.decipher.networks.sizes import ResidualSizes
from fm_gan_tf.decipher.proofreading import Proofreader
from fm_gan_tf.decipher.settings import Direction
from fm_gan_tf.messages import note
from fm_gan_tf.models.table import TableGenerator
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.migrations.decipher import verdict
from fm_gan_tf.runs.run_folder import VOCABULARY_FILE, RunFolder

UNREAD = "<?>"
_KEY_LOGIT = np.float32(20)  # Of the symbol that a key gives. The others have 0.


def spell(ids: Iterable[int], tokens: tuple[str, ...]) -> list[str]:
    return [tokens[i] if i > PAD else UNREAD for i in ids]


@dataclasses.dataclass(frozen=True)
class Decipherer:
    alphabets: Alphabets
    translate: Callable[[Side, Sentences], Sentences]  # Into that side.
    build_model: Callable[[], keras.Model]
    cuts: Cuts = dataclasses.field(default_factory=lambda: Cuts(None))
    key: np.ndarray | None = None  # [period, cipher ids], unless it is a network.
    runs_on: int | None = None  # The period of a key that does not restart on each line.
    proofreader: Proofreader | None = None

    @classmethod
    def of_run(cls, run: RunFolder) -> "Decipherer":
        scores = run.metrics if run.has_current_scores else {}
        # Only a good reading can be proofread. This verdict, unlike accuracy, needs no answers.
        data = CipherData.load(run) if verdict(scores) else None
        return dataclasses.replace(
            cls._of_weights(run),
            runs_on=run.config["facts"].get("runs_on"),
            proofreader=Proofreader(data.statistics) if data else None,
        )

    @classmethod
    def _of_weights(cls, run: RunFolder) -> "Decipherer":
        checkpoint = Checkpoint.latest(run)
        alphabets = Alphabets.from_json(run.read_json(VOCABULARY_FILE))
        if run.settings.get("generator") != "ciphergan":
            key = checkpoint["key"]
            build = functools.partial(_key_model, key, len(alphabets.plain))
            keys = {Side.PLAIN: key, Side.CIPHER: _inverse(key, len(alphabets.plain))}
            return cls(alphabets, lambda into, text: substitute(text, keys[into]), build, key=key)
        cuts = Cuts.of_facts(run.config["facts"])
        generators = ResidualGenerators(ResidualSizes.pick(run.settings), alphabets, cuts)
        checkpoint.restore(generators.all_weights)
        return cls.of_generators(alphabets, generators)

    @classmethod
    def of_generators(cls, alphabets: Alphabets, generators: ResidualGenerators) -> "Decipherer":
        return cls(
            alphabets, generators.translate, lambda: generators.models[Side.PLAIN], generators.cuts
        )

    @functools.cached_property
    def model(self) -> keras.Model:
        """Cipher ids [batch, time] to logits over plain ids."""
        return self.build_model()

    def predict(
        self, lines: Iterable[str], detokenize: bool = False, direction: str = "decipher"
    ) -> list[str]:
        """One line out for each line in. A symbol that it cannot translate is `<?>`."""
        if isinstance(lines, str):
            raise TypeError("predict takes a list of lines, not one string.")
        into = Side.PLAIN if Direction(direction).direction == "decipher" else Side.CIPHER
        lines = list(lines)
        if into is Side.PLAIN:
            source = self.alphabets.cipher.encode(map(self.alphabets.tokenizer, lines), PAD)
        else:
            source = self._plaintext(lines)
        pieces = self.cuts.for_best_reading(realigned(source, self.runs_on))
        translated = self.translate(into, pieces)
        output = source.with_ids(translated.ids * (source.ids != PAD))
        if self.proofreader and into is Side.PLAIN:
            output = self.proofreader(source, output, self.key, bool(self.runs_on))
        unread = int((output.ids == PAD).sum())
        if unread:
            note(f"{unread:,} of {len(output.ids):,} symbols are unknown, and written {UNREAD}.")
        rows = [spell(row, getattr(self.alphabets, into).tokens) for row in output]
        pairs = zip(lines, rows, strict=True)
        if detokenize and self.alphabets.tokenizer.rule == "characters":
            return [_spaced_like(line, row) for line, row in pairs]
        split = self.alphabets.tokenizer if into is Side.PLAIN else self.alphabets.plain_tokens
        join = join_words if detokenize else " ".join
        return ["\n".join(map(join, _broken_like(line, row, split))) for line, row in pairs]

    def _plaintext(self, lines: list[str]) -> Sentences:
        """A rare word becomes <unk>, as it did in training, if the plaintext has that."""
        vocabulary = self.alphabets.plain
        rows = [self.alphabets.plain_tokens(line) for line in lines]
        lost = [word for row in rows for word in row if word not in vocabulary.index]
        if lost and plaintext.UNKNOWN in vocabulary.index:
            note(
                f"{len(lost):,} of {sum(map(len, rows)):,} words, such as {lost[0]!r}, are outside "
                f"the run's vocabulary. They are enciphered as {plaintext.UNKNOWN}, and lost."
            )
        return vocabulary.encode(rows, vocabulary.index.get(plaintext.UNKNOWN, PAD))


def _inverse(key: np.ndarray, plain_symbols: int) -> np.ndarray:
    """Where several cipher symbols mean one plain symbol, the first of them."""
    inverse = np.full((len(key), plain_symbols), PAD)
    for phase, row in enumerate(key):
        plain, cipher = np.unique(row, return_index=True)
        inverse[phase, plain] = cipher
    return inverse


def _key_model(key: np.ndarray, plain_symbols: int) -> TableGenerator:
    return TableGenerator.of(_KEY_LOGIT * (key[..., None] == np.arange(plain_symbols)), "key")


def _broken_like(item: str, row: list[str], split: Callable[[str], list[str]]) -> list[list[str]]:
    """The tokens for each line of an item, which may hold line breaks."""
    rows = []
    for line in item.split("\n")[:-1]:
        count = len(split(line))
        rows.append(row[:count])
        row = row[count:]
    return [*rows, row]


def _spaced_like(line: str, characters: list[str]) -> str:
    """The characters, with the spaces that `line` has between its own."""
    remaining = iter(characters)
    return re.sub(r"\S", lambda _: next(remaining), normalise(line)) + "".join(remaining)
