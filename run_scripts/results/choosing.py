"""Choosing one sample in eight: by FMD, by DSIR, by nearest-neighbour votes and by chance.

`published` chooses among Texygen's samples. `coco` and `news` choose among those of the runs that
`results.coverage` trains. Our settings were tuned by MiniLM and BLEU, so e5 and DistilGPT-2 judge.
It needs the judges extra, and `pip install data-selection`. Every score is stored as soon as it is
known, so the script resumes.
"""

import argparse
import functools
import json
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

import fm_gan_tf
from fm_gan_tf import random_state
from fm_gan_tf.data.rows import Rows, draw
from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.generate.evaluation.choosing import penalties_for_surprise
from fm_gan_tf.generate.evaluation.scoring import Embedder
from fm_gan_tf.language_modeling.generator import Generator
from fm_gan_tf.language_modeling.settings import Sampling
from fm_gan_tf.metrics import choosing
from fm_gan_tf.metrics.embedding_scores import frechet_distance
from fm_gan_tf.metrics.features import Features
from fm_gan_tf.metrics.text_scores import TextScorer
from run_scripts.experiments import arguments, print_table
from run_scripts.results import coverage
from run_scripts.results.fmd import ENCODERS, shuffled_lines

DRAWS = 8
CHOSEN = 2000
CHOSEN_OF_PUBLISHED = 1000
TARGETS = 6000  # Training sentences that every method chooses by.
REFERENCES = 3000  # Test sentences that judge the choice.
SEEDS = (0, 1, 2)
TEMPERATURES = {"fm_gan": 0.6, "word_bias": 0.5, "mle": 0.7}
ON_OUR_POOLS = ("chance", "draws", "FMD on words", "DSIR", "votes on MiniLM")
COOLED = (0.6, 0.7, 0.8, 0.9, 1.0)  # The curve of MLE that ratios are taken to.
COLUMNS = {"frechet_distance": ".4f", "nats": ".2f", "ratio": ".2f", "copied_or_nearly": ".1%"}

Scores = dict[str, float]
Chooser = Callable[[Rows, Rows, int, int], list[int]]  # Of a pool, targets, a count and a seed.


@functools.cache
def embedder(name: str) -> Embedder:
    return Embedder(ENCODERS[name], Tokenizer())


def by_chance(pool: Rows, targets: Rows, count: int, seed: int) -> list[int]:
    return np.random.default_rng(seed).permutation(len(pool))[:count].tolist()


def by_fmd(pool: Rows, targets: Rows, count: int, seed: int) -> list[int]:
    return choosing.choose(pool, Features(targets), count, seed)


def as_draws(
    generator: Generator, training: Rows, pool: Rows, targets: Rows, count: int, seed: int
) -> list[int]:
    """As `--draws` chooses, but by the same targets as the other methods."""
    penalties = penalties_for_surprise(pool, generator, training)
    return choosing.choose(pool, Features(targets), count, seed, penalties)


def by_fmd_on_minilm(pool: Rows, targets: Rows, count: int, seed: int) -> list[int]:
    return choosing.choose(pool, Features(targets, embedder("MiniLM")), count, seed)


def by_votes(pool: Rows, targets: Rows, count: int, seed: int) -> list[int]:
    """Each real sentence votes for its nearest sample (Xie et al. 2024, with no noise)."""
    cosines = embedder("MiniLM")(targets) @ embedder("MiniLM")(pool).T
    votes = np.bincount(cosines.argmax(1), minlength=len(pool))
    tie_breaks = np.random.default_rng(seed).uniform(size=len(pool))
    return np.argsort(-(votes + tie_breaks))[:count].tolist()


def by_dsir(pool: Rows, targets: Rows, count: int, seed: int) -> list[int]:
    """Xie et al. (2023), by their package. Its default would drop lines of under 100 tokens."""
    from data_selection import HashedNgramDSIR

    with tempfile.TemporaryDirectory() as folder, random_state.borrowed():
        np.random.seed(seed)
        for name, rows in (("pool", pool), ("targets", targets)):
            records = [{"text": " ".join(row), "index": index} for index, row in enumerate(rows)]
            Path(folder, name).write_text("\n".join(map(json.dumps, records)))
        files = ([f"{folder}/pool"], [f"{folder}/targets"])
        dsir = HashedNgramDSIR(*files, f"{folder}/cache", num_proc=1, min_example_length=1)
        dsir.fit_importance_estimator("all")
        dsir.compute_importance_weights()
        dsir.resample(f"{folder}/out", count, cache_dir=f"{folder}/resampled")
        lines = Path(folder, "out", "0.jsonl").read_text().splitlines()
    return [json.loads(line)["index"] for line in lines]


CHOOSERS: dict[str, Chooser] = {
    "chance": by_chance,
    "DSIR": by_dsir,
    "votes on MiniLM": by_votes,
    "FMD on words": by_fmd,
    "FMD on MiniLM": by_fmd_on_minilm,
}


class Trial:
    """Chooses among pools for one corpus, and stores the scores."""

    def __init__(self, training: Rows, test: Rows, count: int, folder: Path) -> None:
        self._targets = draw(training, TARGETS)
        self._references = draw(test, REFERENCES)
        self._text_scorer = TextScorer(None, training)
        self._count = count
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def scores(self, name: str, pool: Callable[[], Rows], choose: Chooser, seed: int = 0) -> Scores:
        path = self._folder / f"{name}-{seed}.json".replace(" ", "_")
        if not path.exists():
            rows = [row for row in pool() if row]
            if choose is not by_chance:  # Every method that chooses may leave out repeats.
                rows = [list(row) for row in dict.fromkeys(map(tuple, rows))]
            chosen = choose(rows, self._targets, self._count, seed)
            assert len(set(chosen)) == self._count
            path.write_text(json.dumps(self._judged([rows[index] for index in chosen])))
        return json.loads(path.read_text())

    @functools.cached_property
    def _embedded_references(self) -> np.ndarray:
        return embedder("e5")(self._references)

    def _judged(self, rows: Rows) -> Scores:
        return {
            "frechet_distance": frechet_distance(embedder("e5")(rows), self._embedded_references),
            "nats": coverage.gpt_nats(draw(rows, coverage.SAMPLES_FOR_GPT)),
            "copied_or_nearly": self._text_scorer(rows).summary()["copied_or_nearly"],
        }


def show(found: dict[tuple[str, str], list[Scores]]) -> None:
    """Each cell is the mean over seeds, ± half their range."""
    shown = [name for name in COLUMNS if any(name in seeds[0] for seeds in found.values())]
    table = [["Pool", "Chosen by", *shown]]
    for labels, seeds in found.items():
        table.append(list(labels))
        for name in shown:
            values = [scores.get(name, np.nan) for scores in seeds]
            cell = format(np.mean(values), COLUMNS[name])
            if len(values) > 1:
                cell += f" ± {np.ptp(values) / 2:{COLUMNS[name]}}"
            table[-1].append("" if np.isnan(values).any() else cell)
    print_table(table)


def ratio_to(curve: list[Scores], scores: Scores) -> float:
    """To the curve's distance at the same fluency, or NaN if the curve does not reach it."""
    curve = sorted(curve, key=lambda point: point["nats"])
    nats = [point["nats"] for point in curve]
    logs = np.log([point["frechet_distance"] for point in curve])
    there = np.exp(np.interp(scores["nats"], nats, logs, np.nan, np.nan))
    return float(scores["frechet_distance"] / there)


def published(options: argparse.Namespace) -> None:
    def read(name: str) -> Rows:
        return [line.split() for line in shuffled_lines(options.data / name)]

    # Texygen's test text is on other topics than its training text, so part of the latter judges.
    captions = read("coco_small/train.txt")
    references = captions[TARGETS : TARGETS + REFERENCES]
    others = captions[TARGETS + REFERENCES :]
    folder = options.runs / "choosing-published"
    trial = Trial(captions[:TARGETS], references, CHOSEN_OF_PUBLISHED, folder)
    found = {("Real captions", "chance"): [trial.scores("real-chance", others.copy, by_chance)]}
    for system in ("mle", "seqgan"):  # The settings were tuned on LeakGAN's and MaliGAN's.
        pool = read(f"published/coco_small_samples/{system}.txt")[: DRAWS * CHOSEN_OF_PUBLISHED]
        for chooser, choose in CHOOSERS.items():
            found[system, chooser] = [trial.scores(f"{system}-{chooser}", pool.copy, choose)]
    show(found)


def generated(corpus: str, options: argparse.Namespace) -> None:
    """Each seed fine-tunes the one MLE model anew, and draws other samples."""
    experiment = coverage.Experiment(corpus, options)
    folder = options.runs / f"choosing-{corpus}"
    trial = Trial(experiment.corpus.train, experiment.corpus.test, CHOSEN, folder)

    @functools.cache
    def generator(method: str, seed: int) -> Generator:
        return fm_gan_tf.load(experiment.run(method, 0 if method == "mle" else seed)).predictor

    @functools.cache
    def sampled(method: str, temperature: float, seed: int) -> Rows:
        sampling = Sampling(DRAWS * CHOSEN, temperature=temperature, sample_seed=seed)
        return generator(method, seed).sample(sampling)

    def scores(method: str, temperature: float, chooser: str, seed: int) -> Scores:
        pool = functools.partial(sampled, method, temperature, seed)
        by_draws = functools.partial(as_draws, generator(method, seed), experiment.corpus.train)
        choosers = CHOOSERS | {"draws": by_draws}
        return trial.scores(f"{method}-{temperature}-{chooser}", pool, choosers[chooser], seed)

    found: dict[tuple[str, str], list[Scores]] = {}
    for seed in SEEDS:
        curve = [scores("mle", temperature, "chance", seed) for temperature in COOLED]
        for method, temperature in TEMPERATURES.items():
            for chooser in ON_OUR_POOLS:
                measured = scores(method, temperature, chooser, seed)
                measured["ratio"] = ratio_to(curve, measured)
                found.setdefault((f"`{method}` at {temperature}", chooser), []).append(measured)
        print(f"With seeds up to {seed}:")
        show(found)


if __name__ == "__main__":
    parts = {
        "published": published,
        "coco": functools.partial(generated, "coco"),
        "news": functools.partial(generated, "news"),
    }
    settings = arguments(__doc__, parts)
    for part in settings.parts:
        parts[part](settings)
