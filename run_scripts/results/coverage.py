"""Coverage at the same fluency: FM-GAN, cooled MLE, top-p and the word bias, on coco and news.

It needs the judges extra. Every score is stored as soon as it is known, so the script resumes.
"""

import argparse
import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import fm_gan_tf
from fm_gan_tf.data.rows import Rows, draw
from fm_gan_tf.data.tokenizer import detokenize
from fm_gan_tf.generate.evaluation import display
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.language_modeling.scoring import LmScorer
from fm_gan_tf.language_modeling.settings import LmScoreSettings, Sampling
from fm_gan_tf.main import main
from fm_gan_tf.metrics.embedding_scores import frechet_distance, mauve
from fm_gan_tf.metrics.encoders import SentenceEncoder
from fm_gan_tf.metrics.pretrained_judges import PretrainedLanguageModel
from fm_gan_tf.metrics.text_scores import Scores, TextScorer
from fm_gan_tf.runs.run_folder import RunFolder
from run_scripts.experiments import arguments, print_table

SEEDS, SAMPLES, REFERENCES, SAMPLES_FOR_GPT = (0, 1, 2), 3000, 5000, 400
DATA = {
    "coco": ["--dataset=coco", "--vocab_size=4000"],
    "news": ["--dataset=news", "--vocab_size=6000"],
}
PRETRAINING = {"coco": ["--train_steps=3000"], "news": ["--train_steps=2000", "--batch_size=32"]}
ENCODERS = {"": "sentence-transformers/all-MiniLM-L6-v2", "second_": "intfloat/e5-small-v2"}
LANGUAGE_MODEL = "distilbert/distilgpt2"

Judge = Callable[[Rows], dict[str, float]]


class Point(NamedTuple):
    method: str
    temperature: float
    top_p: float = 1.0
    seed: int = 0


COOLED = [Point("mle", x) for x in (0.7, 0.8, 0.9, 0.6)]
CONTROLS = [
    Point("mle", 1.0),
    Point("mle", 1.0, 0.8),
    *(Point("word_bias", x) for x in (0.5, 0.4, 0.6)),
]
FM_GAN = [Point("fm_gan", x, seed=seed) for seed in SEEDS for x in (0.6, 0.5, 0.7)]
JUDGED_TWICE = [*COOLED, *FM_GAN[:2], CONTROLS[2]]
REVERSED = [COOLED[1], FM_GAN[0], CONTROLS[2]]
COLUMNS = {"lm_score": ".2f", "frechet_distance": ".4f", "ratio": ".2f", "mauve": ".3f"}
COLUMNS |= {"bleu_4": ".3f", "self_bleu_4": ".3f"}
COLUMNS |= dict.fromkeys(("copied_or_nearly", "mle_copied_or_nearly"), ".1%")


gpt = functools.cache(lambda: PretrainedLanguageModel(LANGUAGE_MODEL))


def gpt_nats(rows: Rows) -> float:
    """For each of its tokens, of the text as a person would type it."""
    nats, tokens = gpt()([line[:1].upper() + line[1:] for line in map(detokenize, rows)])
    return float(nats.sum() / tokens.sum())


class Experiment:
    def __init__(self, corpus: str, options: argparse.Namespace) -> None:
        self.name, self.options = corpus, options
        self.corpus = Corpus.load(RunFolder.open(str(self.run("mle", 0))))
        self.encoder = functools.cache(lambda judge: SentenceEncoder(ENCODERS[judge]))
        self.real = functools.cache(self._embed_real)

    def _embed_real(self, judge: str, split: str) -> np.ndarray:
        return self.embed(draw(getattr(self.corpus, split), REFERENCES), judge)

    def embed(self, rows: Rows, judge: str) -> np.ndarray:
        return self.encoder(judge)([" ".join(row) for row in rows])

    def run(self, method: str, seed: int) -> Path:
        """All but the paper's generator go on from one MLE model, with their default settings."""
        if method.endswith("_start"):
            return self.run(method.removesuffix("_start"), seed) / "pretrained"
        folder = self.options.runs / f"{self.name}-{method}-{seed}"
        if not (folder / "metrics.json").exists():
            flags = ["--flagfile=generate_mle_quick", *PRETRAINING[self.name]]
            if method == "latent":
                flags = ["--flagfile=generate_fm_gan_latent"]
            elif method != "mle":
                flags = [
                    "--task=generate",
                    f"--method={method}",
                    f"--init_checkpoint={self.run('mle', 0)}",
                ]
            flags += [f"--data_dir={self.options.data}"] if self.options.data else []
            flags += [*DATA[self.name], f"--seed={seed}", "--num_samples=200"]
            assert not main([*flags, f"--output_dir={folder}"])
        return folder

    @functools.cached_property
    def lm(self) -> LmScorer:
        return LmScorer(self.corpus, LmScoreSettings(), str(self.options.runs))

    def embedded(self, rows: Rows, judge: str, split: str = "test") -> dict[str, float]:
        sets = self.embed(rows, judge), self.real(judge, split)
        return {f"{judge}frechet_distance": frechet_distance(*sets), f"{judge}mauve": mauve(*sets)}

    def first_judges(self, rows: Rows) -> dict[str, float]:
        scores = TextScorer(self.corpus.test, self.corpus.train)(rows).summary()
        return scores | self.embedded(rows, "") | {"lm_score": float(self.lm.forward(rows).mean())}

    def second_judges(self, rows: Rows, split: str = "test") -> dict[str, float]:
        fluency = {"second_lm_score": gpt_nats(rows[:SAMPLES_FOR_GPT])}
        return self.embedded(rows, "second_", split) | fluency

    def on_validation(self, rows: Rows) -> dict[str, float]:
        return self.second_judges(rows, "validation")

    def reverse(self, rows: Rows) -> dict[str, float]:
        self.lm.add_to(scores := Scores({}, {}), rows)
        return scores.summary()

    def scores(self, point: Point, judge: Judge) -> dict[str, float]:
        path = self.options.runs / f"{self.name}-{'-'.join(map(str, point))}-{judge.__name__}.json"
        if not path.exists():
            generator = fm_gan_tf.load(self.run(point.method, point.seed)).predictor
            sampling = Sampling(SAMPLES, top_p=point.top_p, temperature=point.temperature)
            path.write_text(json.dumps(judge(generator.sample(sampling))))
        return json.loads(path.read_text())


def label(point: Point) -> str:
    knob = f"top-p {point.top_p}" if point.top_p < 1 else f"{point.temperature:g}"
    return f"`{point.method}` at {knob}"


def add_ratios(found: dict[Point, dict[str, float]], judge: str) -> None:
    """To cooled MLE's values at the same fluency. They fall about exponentially between points."""
    curve = [x for point, x in found.items() if point.method == "mle" and point.top_p == 1]
    curve.sort(key=lambda scores: scores[f"{judge}lm_score"])
    fluencies = [scores[f"{judge}lm_score"] for scores in curve]
    for point, scores in found.items():
        for name in (f"{judge}frechet_distance", "copied_or_nearly"):
            if name in scores and (point.method != "mle" or point.top_p < 1):
                logs = np.log([each[name] + 1e-9 for each in curve])
                there = np.interp(scores[f"{judge}lm_score"], fluencies, logs, np.nan, np.nan)
                scores[f"mle_{name}"] = float(np.exp(there))
        if distance := scores.get(f"mle_{judge}frechet_distance"):
            scores["ratio"] = scores[f"{judge}frechet_distance"] / distance


def show(found: dict[Point, dict[str, float]], columns: dict[str, str]) -> None:
    """Each cell is the mean over seeds, ± half their range."""
    systems: dict[str, list[dict[str, float]]] = {}
    for point, scores in found.items():
        systems.setdefault(label(point), []).append(scores)

    def cell(seeds: list[dict[str, float]], name: str) -> str:
        if not (values := [scores[name] for scores in seeds if name in scores]):
            return ""
        spread = f" ± {np.ptp(values) / 2:{columns[name]}}" if len(values) > 1 else ""
        return f"{np.mean(values):{columns[name]}}{spread}"

    print_table(
        [["", *columns], *([x, *(cell(systems[x], name) for name in columns)] for x in systems)]
    )


def latent(experiment: Experiment, method: str = "latent") -> None:
    points = [*COOLED, CONTROLS[0], Point(method, 0), Point(f"{method}_start", 0)]
    found = {point: experiment.scores(point, experiment.first_judges) for point in points}
    add_ratios(found, "")
    show(found, COLUMNS)


def first(experiment: Experiment) -> None:
    points = [*COOLED, *FM_GAN[:2], *CONTROLS, *FM_GAN[2:]]
    found = {point: experiment.scores(point, experiment.first_judges) for point in points}
    add_ratios(found, "")
    show(found, COLUMNS)
    curves: dict[str, list[dict[str, float]]] = {}
    for point in sorted(point for point in found if not point.seed):
        curves.setdefault("top-p" if point.top_p < 1 else point.method, []).append(found[point])
    picture = display.plot(curves, display.planes([])["coverage"])
    (experiment.options.runs / f"coverage_{experiment.name}.png").write_bytes(picture)


def second(experiment: Experiment) -> None:
    found = {point: experiment.scores(point, experiment.second_judges) for point in JUDGED_TWICE}
    add_ratios(found, "second_")
    show(found, {"second_lm_score": ".2f", "second_frechet_distance": ".4f", "ratio": ".2f"})


def reverse(experiment: Experiment) -> None:
    found = {point: experiment.scores(point, experiment.reverse) for point in REVERSED}
    show(found, {"lm_score": ".2f", "reverse_lm_score": ".2f"})


if __name__ == "__main__":
    parts = {f"{name}_{x.__name__}": (name, x) for x in (first, second, reverse) for name in DATA}
    parts["coco_latent"] = ("coco", latent)
    chosen = arguments(__doc__, parts)
    experiment_on = functools.cache(lambda name: Experiment(name, chosen))
    for name, part in map(parts.get, chosen.parts):
        part(experiment_on(name))
