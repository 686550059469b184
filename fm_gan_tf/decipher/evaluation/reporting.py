"""The final scores of a run or of CipherGAN's checkpoint, and the files that show them."""

import numpy as np

from fm_gan_tf.data.sentences import PAD, Sentences
from fm_gan_tf.data.tables import to_csv
from fm_gan_tf.data.unpaired import Side
from fm_gan_tf.decipher.data.problem import CipherData
from fm_gan_tf.decipher.decipherer import Decipherer
from fm_gan_tf.decipher.evaluation.held_out import Evaluation
from fm_gan_tf.decipher.evaluation.pictures import Readings
from fm_gan_tf.messages import Report
from fm_gan_tf.metrics import decipherment
from fm_gan_tf.metrics.fluency import FLUENT, MOST_RARE
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.run_folder import METRICS_FILE, RunFolder

_SENTENCES_FOR_NETWORK_KEY = 2000
_SAMPLES_PRINTED = 3
_SAMPLES_STORED = 100
_TOKENS_STORED = 100  # Of each sample.


def score_run(
    run: RunFolder, decipherer: Decipherer, evaluation: Evaluation, data: CipherData | None
) -> tuple[Sentences, Report]:
    """Stores the scores, the key and samples. Also returns the reading of the held-out text.

    `data` is None for a run that has no copy of its training data.
    """
    facts = run.config["facts"]
    guess = decipherer.translate(Side.PLAIN, evaluation.held_out.cipher)
    cipher = data.training.cipher if data else evaluation.held_out.cipher
    key = _key(decipherer, cipher, facts["period"])
    metrics, text = _scores(run.config["method"], decipherer, evaluation, guess, key)
    if data:
        metrics["validation_pair_match"] = data.statistics.pair_match(key)
        run.write_unless_edited("key.tsv", _key_table(key, data))
    samples = evaluation.samples(guess, _SAMPLES_STORED, _TOKENS_STORED)
    run.write_unless_edited("samples.txt", "\n".join(samples))
    run.write_json(METRICS_FILE, metrics | facts | Checkpoint.latest(run).progress)
    return guess, Report(text)


def score_checkpoint(decipherer: Decipherer, evaluation: Evaluation) -> Report:
    cipher = evaluation.held_out.cipher
    guess = decipherer.translate(Side.PLAIN, cipher)
    key = _key(decipherer, cipher, decipherer.cuts.period or 1)
    _, text = _scores("checkpoint", decipherer, evaluation, guess, key)
    return Report(text)


def _scores(
    method: str, decipherer: Decipherer, evaluation: Evaluation, guess: Sentences, key: np.ndarray
) -> tuple[dict[str, float], str]:
    """The metrics, and the text that the command prints."""
    metrics, table = evaluation.report(method, guess, key)
    lines = [table]
    plain = evaluation.held_out.plain
    if "solved" in metrics:
        metrics["rare_share"] = evaluation.rare_share
        if plain is None:
            lines.append(_verdict(metrics))
    is_network = decipherer.key is None
    if is_network and plain is not None:
        known = plain.with_ids(np.maximum(plain.ids, PAD))
        enciphered = decipherer.translate(Side.CIPHER, known)
        metrics["encipher_accuracy"] = decipherment.accuracy(enciphered, evaluation.held_out.cipher)
        lines.append(f"The other generator, F, enciphers {metrics['encipher_accuracy']:.2%} right.")
    return metrics, "\n".join([*lines, "", *evaluation.samples(guess, _SAMPLES_PRINTED)])


def _key(decipherer: Decipherer, cipher: Sentences, period: int) -> np.ndarray:
    """A network has no key of its own, so it gets its commonest reading of each symbol."""
    if decipherer.key is not None:
        return decipherer.key
    cipher = decipherer.cuts.for_best_reading(cipher.take(slice(_SENTENCES_FOR_NETWORK_KEY)))
    guess = decipherer.translate(Side.PLAIN, cipher)
    return Readings.count(cipher, guess, period).key(len(decipherer.alphabets.cipher))


def _key_table(key: np.ndarray, data: CipherData) -> str:
    """Tab-separated, with the commonest symbols of each phase first."""
    plain = data.alphabets.plain.tokens
    cipher = data.alphabets.cipher.tokens
    rows: list[tuple[object, ...]] = [("phase", "cipher", "plain", "count")]
    for phase, counts in enumerate(data.statistics.counts_by_id(Side.CIPHER)):
        for symbol in np.argsort(-counts, kind="stable"):
            meaning = key[phase, symbol]
            if counts[symbol] and meaning != PAD:
                rows.append((phase, cipher[symbol], plain[meaning], counts[symbol]))
    return to_csv(rows, "\t")


def _verdict(metrics: dict[str, float]) -> str:
    if metrics["solved"]:
        return "Solved: the output reads like the plaintext. Rare symbols may still be wrong."
    return (
        f"Not solved: fluency is {metrics['fluency']:.0%}, where {FLUENT:.0%} is needed, and "
        f"{metrics['rare_share']:.0%} of the ciphertext is symbols too rare to read, where "
        f"{MOST_RARE:.0%} is allowed.\nFor a short cipher of letters, try --mode=solve."
    )
