"""--mode=compare: several systems on one plot, and which is better where."""

import dataclasses
import itertools
import operator
from collections.abc import Iterator, Mapping

import numpy as np

from fm_gan_tf.data.rows import Rows, draw
from fm_gan_tf.data.tables import records_to_csv
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.generate.evaluation import display
from fm_gan_tf.generate.evaluation.config import REAL, BleuOrder, Judges, ReferenceSettings
from fm_gan_tf.generate.evaluation.scoring import ModelScorer, TextFiles
from fm_gan_tf.generate.evaluation.systems import System, read_system, systems_of_run
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.messages import Report, UserError, format_table, note
from fm_gan_tf.metrics import curves
from fm_gan_tf.metrics.curves import Curve, Estimate, Plane
from fm_gan_tf.metrics.text_scores import Scores, TextScorer
from fm_gan_tf.reports.systems import CompareSettings, run_at

_COUNT_TOLERANCE = 0.01  # a smaller gap in the sample count moves Self-BLEU by under 0.002
_BEST = {"frechet_distance": min, "mauve": max}


def compare(
    settings: CompareSettings,
    order: BleuOrder,
    references: ReferenceSettings,
    reader: TextReader,
    judges: Judges,
    inputs: Mapping[str, str],
) -> Report:
    files, systems = TextFiles(references, reader), dict[str, System]()
    runs = {name: run for name, path in inputs.items() if (run := run_at(path, "generate"))}
    for name, path in inputs.items():
        run = runs.get(name)
        systems |= systems_of_run(name, run) if run else {name: read_system(path, files)}
    texts = [s.samples[-1] for s in systems.values() if s.samples]
    texts += [s.corpus.train for s in systems.values() if s.corpus]
    by_letters = any(run.settings.get("tokenizer") == "characters" for run in runs.values())
    files.agree((list(map(" ".join, x)) for x in texts), "characters" if by_letters else None)
    scores, real = _score(systems, files, judges)
    points = {name: [point.summary() for point in each] for name, each in scores.items()}
    report = [display.score_table(_one_row_each(points | real), "system")]
    report.append(
        "Split as by --tokenizer={tokenizer} --lowercase={lowercase}.".format(**files.split.names)
    )
    report += _nearest_to_real_text(points)
    outputs: dict[str, bytes] = {}
    drawn: set[str] = set()
    for title, plane in display.planes([order.bleu_order]).items():
        usable = {name: list(filter(plane.holds, each)) for name, each in scores.items()}
        if usable := {name: each for name, each in usable.items() if each}:
            rng = np.random.default_rng(0)
            report += [
                "",
                *_findings({n: Curve.of(p, plane, rng) for n, p in usable.items()}, plane),
            ]
            outputs[f"compare_{title}.png"] = display.plot(points | real, plane)
            drawn |= usable.keys()
    for name in systems.keys() - drawn:
        raise UserError(f"--inputs: {inputs[name]} lacks a pair of headings such as in sweep.csv.")
    records = [{"system": name, **p} for name, each in (points | real).items() for p in each]
    outputs["compare.csv"] = records_to_csv(records).encode()
    return settings.finish(Report("\n".join(report), records, outputs), runs)


def _real_text(
    systems: Mapping[str, System], files: TextFiles
) -> tuple[Rows, Rows | None, Corpus | None]:
    """References, training text and the corpus behind them: the flags', or else the first run's."""
    corpora = {name: system.corpus for name, system in systems.items() if system.corpus}
    corpus = next(iter(corpora.values()), None)
    references = list(
        files.real("reference_file") or files.retokenised(corpus.test if corpus else [])
    )
    training = list(files.real("train_file") or files.retokenised(corpus.train if corpus else []))
    if not references and any(system.samples for system in systems.values()):
        raise UserError("--reference_file is needed when no input is a run.")
    for name, other in corpora.items():
        if files.retokenised(other.test) != references:
            note(f"Warning: {name}'s own references differ from those that all are scored by here.")
        if corpus and other.fingerprint != corpus.fingerprint:
            note(f"Warning: {name} was trained on other text than the first run.")
    return references, training or None, corpus


def _score(
    systems: Mapping[str, System], files: TextFiles, judges: Judges
) -> tuple[dict[str, list[Scores]], dict[str, list[dict[str, float]]]]:
    references, training, corpus = _real_text(systems, files)
    counts = {name: len(system.samples[0]) for name, system in systems.items() if system.samples}
    if counts and min(counts.values()) < max(counts.values()):
        close = min(counts.values()) >= (1 - _COUNT_TOLERANCE) * max(counts.values())
        listed = ", ".join(f"{name} {count:,}" for name, count in counts.items())
        effect = "by under 1%, which matters little" if close else "and Self-BLEU rises with them"
        note(f"Warning: sample counts differ, {effect}: {listed}.")

    def scoring_corpus() -> Corpus:
        source = files.corpus() if files.settings.train_file or corpus is None else corpus
        return dataclasses.replace(source, test=references)

    scorer = TextScorer(references, training)
    models = ModelScorer(judges, references, scoring_corpus)
    scores = {}
    for name, system in systems.items():
        scores[name] = [
            _point(files.retokenised(samples), given, scorer, models)
            for samples, given in zip(system.samples, system.given, strict=False)
        ]
        if not system.samples:
            note(f"Warning: {name} is drawn as given; its references and models may be others.")
            scores[name] = [Scores({}, given) for given in system.given]
    if not (training and counts):
        return scores, {}
    rows = draw(training, max(counts.values()))
    real = TextScorer(references)(rows)
    if models.embedding:
        models.embedding.add_to(real, rows)
    return scores, {REAL: [real.summary()]}


def _point(
    samples: Rows, given: dict[str, float], scorer: TextScorer, models: ModelScorer
) -> Scores:
    scores = scorer(samples)
    scores.overall |= given
    return models.add_to(scores, samples)


def _one_row_each(points: Mapping[str, list[dict[str, float]]]) -> dict[str, display.Point]:
    """A curve is shown by its point nearest temperature, or scale of z, 1."""
    rows: dict[str, display.Point] = {}
    for name, each in points.items():
        if each:
            point = min(each, key=lambda point: abs((display.knob_value(point) or 0) - 1))
            value = display.knob_value(point)
            rows[name if value is None else f"{name} at {value:g}"] = point
    return rows


def _nearest_to_real_text(points: Mapping[str, list[dict[str, float]]]) -> Iterator[str]:
    """Each embedding score weighs quality and diversity together, so a curve has a best point."""
    table = [["at its best", *map(display.label, _BEST)]]
    for name, each in points.items():
        if each and all(_BEST.keys() <= point.keys() for point in each):
            table.append([name])
            for metric, choose in _BEST.items():
                best = choose(each, key=operator.itemgetter(metric))
                knob = display.knob_value(best)
                table[-1].append(f"{best[metric]:.4f}" + ("" if knob is None else f" at {knob:g}"))
    if len(table) > 1:
        yield from ("", format_table(table))


def _interval(estimate: Estimate, scale: float = 1.0, style: str = ".4f") -> str:
    value, low, high = (format(x / scale, style) for x in estimate)
    return value if estimate.low == estimate.high else f"{value} [{low}, {high}]"


def _findings(systems: Mapping[str, Curve], plane: Plane) -> Iterator[str]:
    quality, diversity = display.label(plane.quality), display.label(plane.diversity)
    better = "higher" if plane.higher_quality_is_better else "lower"
    yield f"{quality} ({better} is better) against {diversity}, with 95% bootstrap intervals"
    lines = {name: curve for name, curve in systems.items() if not curve.is_point}
    if shared := lines and curves.common_range(list(lines.values())):
        areas = {name: curve.area(*shared) for name, curve in lines.items()}
        table = [[f"from {shared[0]:.3f} to {shared[1]:.3f}", "area", f"mean {quality}"]]
        table += [[n, _interval(a), _interval(a, shared[1] - shared[0])] for n, a in areas.items()]
        yield format_table(table)
    elif lines:
        yield f"The curves have no range of {diversity} in common, so there are no areas."
    for first, second in itertools.combinations(lines, 2):
        names = {1: f"{first} is better", -1: f"{second} is better", 0: "unclear"}
        stretches = curves.dominance(lines[first], lines[second], plane)
        told = "; ".join(f"{names[who]} from {a:.3f} to {b:.3f}" for a, b, who in stretches)
        yield f"{first} and {second}: {told or 'no range in common'}"
    for name, other in itertools.product(lines, [name for name in systems if name not in lines]):
        lead = curves.lead_over_point(lines[name], systems[other], plane)
        place = f"{name} and {other}, at {systems[other].diversity[0, 0]:.3f}"
        if lead is None:
            yield f"{place}: outside the curve's range"
        else:
            winner = f"{name} is better" if lead.low > 0 else f"{other} is better"
            finding = "unclear" if lead.low <= 0 <= lead.high else winner
            yield f"{place}: {finding}; the curve leads by {_interval(lead, style='+.4f')}"
