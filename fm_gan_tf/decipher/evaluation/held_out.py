"""Scores decipherments of held-out text. No recipe imports this."""

import dataclasses
import functools
from typing import Self

import numpy as np

from fm_gan_tf.data.ciphers import substitute
from fm_gan_tf.data.plaintext import UNKNOWN
from fm_gan_tf.data.sentences import PAD, Sentences
from fm_gan_tf.data.unpaired import Alphabets, HeldOut
from fm_gan_tf.decipher.data.problem import CipherData
from fm_gan_tf.decipher.decipherer import spell
from fm_gan_tf.decipher.evaluation.titles import SCORE_TITLES
from fm_gan_tf.decipher.recipes import frequency, word_fmd
from fm_gan_tf.messages import format_table
from fm_gan_tf.metrics import decipherment
from fm_gan_tf.metrics.fluency import (
    PLAIN_COUNTS,
    SAMPLE_TOKENS,
    FluencyJudge,
    counts_to_judge_by,
    rare_share,
    read_by,
)
from fm_gan_tf.runs.run_folder import RunFolder

_FILE = "held_out.npz"
_JUDGED_TOKENS = 20_000


def _pair_codes(text: Sentences, size: int) -> np.ndarray:
    """A number for each pair of adjacent tokens within a line."""
    codes = text.ids[:-1] * size + text.ids[1:]
    return codes[text.positions[1:] > 0]


def _sample(text: Sentences, tokens: int) -> Sentences:
    """At most that many tokens, in lines from all over the text."""
    stride = max(1, len(text.ids) // tokens)
    text = text.take(slice(None, None, stride)).cut(tokens)
    return text.take(np.cumsum(text.lengths) <= tokens)


def _baseline_keys(data: CipherData, method: str) -> dict[str, np.ndarray]:
    """A method is not its own baseline."""
    statistics = data.statistics
    commonest = np.bincount(data.training.plain.ids).argmax()
    keys = {"constant": np.full((1, len(data.alphabets.cipher)), commonest)}
    if method != "frequency":
        keys["frequency"] = statistics.key(frequency.match_ranks(statistics))
    if method != "word_fmd":
        keys["word_fmd"] = statistics.key(word_fmd.solve(statistics, word_fmd.Settings()))
    return keys


@dataclasses.dataclass(frozen=True)
class Evaluation:
    """Held-out text and the baselines' keys. A run stores it, to be scored without its data."""

    alphabets: Alphabets
    held_out: HeldOut
    baselines: dict[str, np.ndarray]
    plain_pairs: np.ndarray  # The adjacent tokens that occur in the training plaintext.
    judged: dict[str, np.ndarray]  # Trigrams of the training text, which `fluency` reads.
    rare_share: float  # Of the training ciphertext.

    @classmethod
    def prepare(cls, data: CipherData, method: str) -> Self:
        assert data.held_out
        plain = data.training.plain
        statistics = data.statistics
        baselines = _baseline_keys(data, method)
        pairs = np.unique(_pair_codes(plain, len(data.alphabets.plain)))
        cipher = _sample(data.training.cipher, _JUDGED_TOKENS)
        judged = counts_to_judge_by(_sample(plain, SAMPLE_TOKENS), cipher, statistics.period)
        rare = rare_share(data.training.cipher, statistics.period)
        return cls(data.alphabets, data.held_out, baselines, pairs, judged, rare)

    def save(self, run: RunFolder) -> None:
        arrays = {
            "lengths": self.held_out.cipher.lengths,
            "cipher": self.held_out.cipher.ids,
            "plain_pairs": self.plain_pairs,
            "rare_share": np.array(self.rare_share),
        }
        if self.held_out.plain is not None:
            arrays["plain"] = self.held_out.plain.ids
        for name, key in self.baselines.items():
            arrays[f"key_{name}"] = key
        run.write_arrays(_FILE, arrays | self.judged)

    @classmethod
    def load(cls, run: RunFolder, alphabets: Alphabets) -> Self:
        stored = run.read_arrays(_FILE)
        cipher = Sentences(stored["cipher"], stored["lengths"])
        plain = cipher.with_ids(stored["plain"]) if "plain" in stored else None
        keys = {
            name.removeprefix("key_"): stored[name] for name in stored if name.startswith("key_")
        }
        judged = {name: x for name, x in stored.items() if name.startswith("trigrams_")}
        rare = float(stored["rare_share"])
        return cls(alphabets, HeldOut(cipher, plain), keys, stored["plain_pairs"], judged, rare)

    def sample(self, sentences: int) -> Self:
        """Evenly spaced lines, since a corpus changes its subject as it goes."""
        cipher = self.held_out.cipher
        plain = self.held_out.plain
        part = np.linspace(0, len(cipher), min(sentences, len(cipher)), endpoint=False, dtype=int)
        held_out = HeldOut(cipher.take(part), None if plain is None else plain.take(part))
        return dataclasses.replace(self, held_out=held_out)

    def score(self, guess: Sentences) -> dict[str, float]:
        truth = self.held_out.plain
        if truth is None:
            codes = _pair_codes(guess, len(self.alphabets.plain))
            return {"familiar_pairs": np.isin(codes, self.plain_pairs).sum() / max(len(codes), 1)}
        unknown = self.alphabets.plain.index.get(UNKNOWN, PAD)
        return {
            "accuracy": decipherment.accuracy(guess, truth),
            "accuracy_without_unk": decipherment.accuracy_without(unknown, guess, truth),
            "key_recovered": decipherment.key_recovered(guess, truth, self.held_out.cipher),
        }

    @functools.cached_property
    def _judge(self) -> FluencyJudge | None:
        if not self.judged:
            return None
        learned, real = (self.judged[name] for name in PLAIN_COUNTS)
        return FluencyJudge(learned, real, len(self.alphabets.plain))

    def fluency(self, key: np.ndarray) -> dict[str, float]:
        """Whether `key` turns the ciphertext into fluent text. It needs no answers."""
        if not (self._judge and self.judged):
            return {}
        fluency = self._judge(read_by(key, self.judged["trigrams_cipher"]))
        return {"fluency": fluency.value, "solved": fluency.shows_solution(self.rare_share)}

    def report(
        self, method: str, guess: Sentences, key: np.ndarray
    ) -> tuple[dict[str, float], str]:
        """Flat metrics, and a table of the method beside the baselines.

        `guess` is the method's reading of the held-out text, and `key` is the key that it follows.
        """
        scores = self.score(guess) | self.fluency(key)
        metrics = dict(scores)
        rows = {method: scores}
        for name, baseline in self.baselines.items():
            scores = self.score(substitute(self.held_out.cipher, baseline)) | self.fluency(baseline)
            metrics |= {f"{name}_{metric}": value for metric, value in scores.items()}
            title = name
            if name == "constant":
                title = f"always {self.alphabets.plain.tokens[baseline[0, 0]]}"
            rows[title] = scores
        # Gibberish can be made of familiar pairs, so they are shown only for want of fluency.
        shown = list(self.score(guess))
        if self.held_out.plain is None and self.judged:
            shown = ["fluency"]
        table = [["method", *(SCORE_TITLES[metric] for metric in shown)]]
        for title, row in rows.items():
            table.append([title, *(f"{row[metric]:.2%}" for metric in shown)])
        return metrics | {"held_out_sentences": len(guess)}, format_table(table)

    def samples(self, guess: Sentences, count: int, width: int = 16) -> list[str]:
        """The first held-out sentences, each with its decipherment and its truth."""
        plain = self.alphabets.plain.tokens
        cipher = self.alphabets.cipher.tokens
        views = [("cipher", self.held_out.cipher, cipher), ("output", guess, plain)]
        if self.held_out.plain is not None:
            views.append(("truth ", self.held_out.plain, plain))
        lines = []
        for i in range(min(count, len(guess))):
            for label, text, tokens in views:
                ids = text.take(slice(i, i + 1)).ids
                more = " ..." if len(ids) > width else ""
                lines.append(f"{label}  {' '.join(spell(ids[:width], tokens))}{more}")
            lines.append("")
        return lines
