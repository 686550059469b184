"""--mode=evaluate, which also ends every training: a run's scores at one temperature."""

from typing import Any

from fm_gan_tf.data.rows import to_text, unseen
from fm_gan_tf.generate.config import PRETRAINED
from fm_gan_tf.generate.evaluation.config import REAL
from fm_gan_tf.generate.evaluation.display import score_table
from fm_gan_tf.generate.evaluation.judging import Judge
from fm_gan_tf.generate.evaluation.start import Start
from fm_gan_tf.generate.evaluation.texts import readable
from fm_gan_tf.generate.evaluation.verdict import against_start
from fm_gan_tf.language_modeling.generator import Generator
from fm_gan_tf.language_modeling.monitor import has_collapsed
from fm_gan_tf.language_modeling.settings import Sampling
from fm_gan_tf.messages import Report
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.run_folder import METRICS_FILE, RunFolder

_SAMPLES_SHOWN = 5


def evaluate(run: RunFolder, sampling: Sampling) -> Report:
    judge = Judge(run)
    temperature = judge.generator.temperature(sampling)
    sampling = sampling.but(temperature=temperature)
    samples = judge.generator.sample(sampling)
    scores = judge(samples)
    metrics: dict[str, Any] = scores.summary()
    metrics |= judge.test_likelihoods([temperature]).get(temperature, {})
    rows = {run.config["method"]: dict(metrics)}
    if run.has(f"{PRETRAINED}/"):
        start = Start(Generator.of_run(RunFolder.open(str(run.path / PRETRAINED))), judge, sampling)
        rows["its start"] = start.scores.summary()
        metrics |= {f"start_{name}": value for name, value in rows["its start"].items()}
        metrics |= start.verdict(samples, scores)
    real, real_scores = judge.real(sampling.num_samples)
    rows[REAL] = real_scores.summary()

    test = judge.corpus.test
    metrics |= judge.validation_scores(samples, run.config["method"] == "mle")
    metrics |= sampling.values | Checkpoint.latest(run).progress
    metrics["collapsed"] = has_collapsed(samples, real)
    metrics["test_in_training"] = 1 - len(unseen(test, judge.corpus.train)) / len(test)
    if not run.write_unless_edited("samples.txt", to_text(samples)):
        metrics["kept_edits"] = True
    run.write_json(METRICS_FILE, metrics)

    shown = readable(samples[:_SAMPLES_SHOWN], judge.generator.tokenizer)
    lines = [score_table(rows, "system"), "", *shown, ""]
    if metrics["collapsed"]:
        lines.append("These samples have collapsed: most of them repeat one another.")
    lines.append("One temperature says little; --mode=sweep draws the curve.")
    if "verdict" in metrics:
        lines.append(against_start(metrics))
    return Report("\n".join(lines))
