"""--mode=compare: several systems on one plot, and which is better where."""

from collections.abc import Mapping

import numpy as np

from fm_gan_tf import storage
from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.tables import records_to_csv
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.generate.evaluation import display, explaining, findings, maps, verdict
from fm_gan_tf.generate.evaluation.config import REAL, BleuOrder, Judges, ReferenceSettings
from fm_gan_tf.generate.evaluation.rescoring import Rescorer
from fm_gan_tf.generate.evaluation.systems import System, system_in_file, systems_of_run
from fm_gan_tf.generate.evaluation.texts import TextFiles
from fm_gan_tf.messages import Report, UserError
from fm_gan_tf.metrics.curves import Curve, Plane
from fm_gan_tf.metrics.text_scores import Scores
from fm_gan_tf.reports.systems import CompareSettings, run_in
from fm_gan_tf.runs.run_folder import RunFolder


def compare(
    settings: CompareSettings,
    order: BleuOrder,
    references: ReferenceSettings,
    reader: TextReader,
    judges: Judges,
    inputs: Mapping[str, str],
) -> Report:
    files = TextFiles(references, reader)
    systems, runs = _read(inputs, files)
    planes = display.planes([order.bleu_order])
    rescorer = Rescorer(systems, files, judges)
    scores = {name: rescorer(name, system) for name, system in systems.items()}
    for name, each in scores.items():
        if not any(plane.holds(point) for plane in planes.values() for point in each):
            raise UserError(
                f"--inputs: {inputs[name]} lacks a pair of headings such as in sweep.csv."
            )

    points = {name: [point.summary() for point in each] for name, each in scores.items()}
    usual = {name: _usual_point(systems[name], points[name]) for name in systems}
    leading = {}
    for name, index in usual.items():
        leading[display.at_its_knob(name, points[name][index])] = points[name][index]
    verdicts = verdict.by_fmd(leading)
    best = findings.best_points(points)
    real = rescorer.real_text()
    if real:
        leading[REAL] = real.summary()
        points[REAL] = [real.summary()]
    split = "Split as by --tokenizer={tokenizer} --lowercase={lowercase}."
    sections = [f"{display.score_table(leading, 'system')}\n{split.format(**files.split.names)}"]
    sections.append(best)

    outputs: dict[str, storage.Content] = {}
    for title, plane in planes.items():
        curves = _curves(scores, plane)
        if curves:
            sections.append(findings.in_plane(curves, plane))
            verdicts += verdict.in_plane(curves, plane)
            outputs[f"compare_{title}.png"] = display.plot(points, plane)

    samples = {}
    for name, index in usual.items():
        if systems[name].samples:
            title = display.at_its_knob(name, points[name][index])
            samples[title] = rescorer.samples(systems[name], index)
    for title, rows in samples.items():
        sections.append(_explanation(title, rows, rescorer, files.split.tokenizer))
    if samples and rescorer.models.features:
        outputs["compare_map.png"] = maps.draw_map(samples, rescorer.models.features)
    elif samples:
        sections.append("--fmd adds the sentences that each lacks and overproduces, and a map.")

    if not verdicts:
        verdicts = ["There are no two systems to rank. --fmd sets one against real text."]
    records = []
    for name, each_point in points.items():
        records += [{"system": name, **point} for point in each_point]
    outputs["compare.csv"] = records_to_csv(records).encode()
    report = Report("\n\n".join(filter(None, sections)), records, outputs)
    return settings.finish(report, runs, verdict="\n  ".join(["Verdict", *verdicts]))


def _explanation(title: str, samples: Rows, rescorer: Rescorer, tokenizer: Tokenizer) -> str:
    lines = [title, *explaining.word_gaps(samples, rescorer.references, tokenizer)]
    if rescorer.models.features:
        lines += explaining.sentence_gaps(samples, rescorer.models.features, tokenizer)
    return "\n".join(lines)


def _read(
    inputs: Mapping[str, str], files: TextFiles
) -> tuple[dict[str, System], dict[str, RunFolder]]:
    """The systems, and the runs among the inputs. It also settles how all text is split."""
    systems: dict[str, System] = {}
    runs = {}
    for name, path in inputs.items():
        run = run_in(path, "generate")
        if run:
            runs[name] = run
            systems |= systems_of_run(name, run)
        else:
            systems[name] = system_in_file(path, files)

    texts = []
    for system in systems.values():
        if system.samples:
            texts.append([" ".join(row) for row in system.samples[-1]])
        if system.corpus:
            texts.append([" ".join(row) for row in system.corpus.train])
    by_letters = any(run.settings.get("tokenizer") == "characters" for run in runs.values())
    files.agree(texts, "characters" if by_letters else None)
    return systems, runs


def _usual_point(system: System, points: list[dict[str, float]]) -> int:
    """The index of the point that stands for a curve: the nearest to how its model is used."""
    values = np.array([display.knob_value(point) or 0 for point in points])
    return int(np.abs(values - system.usual_value).argmin())


def _curves(scores: Mapping[str, list[Scores]], plane: Plane) -> dict[str, Curve]:
    """Of the systems that have both of the plane's metrics."""
    rng = np.random.default_rng(0)
    curves = {}
    for name, points in scores.items():
        usable = [point for point in points if plane.holds(point)]
        if usable:
            curves[name] = Curve.of(usable, plane, rng)
    return curves
