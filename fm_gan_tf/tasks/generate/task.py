"""The modes of the generate task that train or apply one generator."""

import dataclasses

from fm_gan_tf.data.rows import to_text
from fm_gan_tf.data.text_files import write_lines
from fm_gan_tf.settings import Options
from fm_gan_tf.tasks.command import (
    PredictFiles,
    choose_method,
    open_run,
    prepare_files,
    tensorboard_command,
)
from fm_gan_tf.tasks.generate import fitting, oracle
from fm_gan_tf.tasks.generate.display import REAL, score_table
from fm_gan_tf.tasks.generate.evaluation_settings import PredictSampling, Sampling
from fm_gan_tf.tasks.generate.gan_settings import AdversarialSettings
from fm_gan_tf.tasks.generate.generator import Generator
from fm_gan_tf.tasks.generate.judging import Judge
from fm_gan_tf.tasks.generate.model_settings import MleSettings
from fm_gan_tf.tasks.generate.monitor import has_collapsed
from fm_gan_tf.tasks.generate.settings import METHODS
from fm_gan_tf.tasks.generate.sources import Source
from fm_gan_tf.training.checkpoints import Checkpoint
from fm_gan_tf.training.run_folder import RunFolder
from fm_gan_tf.training.settings import DeviceSettings, RunSettings
from fm_gan_tf.training.strategy import make_strategy
from fm_gan_tf.training.workers import is_chief

load = Generator.of_run


def train(options: Options) -> None:
    method, folder = choose_method(options, METHODS)
    options.take(RunSettings)
    source, sampling, group = Source(options), options.take(Sampling), METHODS[method].settings
    donor = None
    if issubclass(group, AdversarialSettings) and options.any_given("init_checkpoint"):
        options.refuse(["pretrain_steps", "pretrain_learning_rate"], "--init_checkpoint")
        donor = fitting.Donor.open(options.given["init_checkpoint"])
    settings, devices = (
        options.take(group, donor.shape if donor else {}),
        options.take(DeviceSettings),
    )
    options.refuse_rest(f"--method={method} on this data")
    assert isinstance(settings, MleSettings)
    if not getattr(settings, "latent_size", 0):
        options.refuse(["latent_scale", "kl_weight", "kl_warmup_steps"], "a generator with no z")
    strategy = make_strategy(devices, settings.batch_size)
    corpus, oracle_weights = source.load()
    if donor:
        donor.check(settings, corpus)
    with fitting.start(folder, options, method, corpus, chief=is_chief(strategy)) as run:
        if oracle_weights:
            run.write_arrays(oracle.FILE, oracle_weights)
        fitting.fit(run, corpus, settings, strategy, donor)
        if not run.writable:
            return
        _report(run, sampling)
    print("\nOne temperature says little; --mode=sweep draws the curve. To see the run:")
    print(f"  {tensorboard_command(run)}")


def _report(run: RunFolder, sampling: Sampling) -> None:
    judge = Judge(run)
    temperature = judge.generator.temperature(sampling)
    sampling = dataclasses.replace(sampling, temperature=temperature)
    samples, (real, real_scores) = (
        judge.generator.sample(sampling),
        judge.real(sampling.num_samples),
    )
    metrics = judge(samples).summary() | judge.test_likelihoods([temperature]).get(temperature, {})
    rows = {run.config["method"]: dict(metrics)}
    if run.has(f"{fitting.PRETRAINED}/"):
        start = load(RunFolder.open(str(run.path / fitting.PRETRAINED)))
        rows["its start"] = judge(start.sample(sampling)).summary()
        metrics |= {f"start_{name}": value for name, value in rows["its start"].items()}
    table = score_table(rows | {REAL: real_scores.summary()}, "system")
    print(table, "", to_text(samples[:5]), sep="\n", end="")
    if collapsed := has_collapsed(samples, real):
        print("\nThese samples have collapsed: most of them repeat one another.")
    metrics |= vars(sampling) | Checkpoint.latest(run).progress | {"collapsed": collapsed}
    run.write_json("metrics.json", metrics)
    run.write("samples.txt", to_text(samples))


def evaluate(options: Options) -> None:
    sampling = options.take(Sampling)
    _report(open_run(options, METHODS), sampling)


def predict(options: Options) -> None:
    options.refuse(["input_file"], "--task=generate --mode=predict, which writes new text")
    files, sampling = options.take(PredictFiles), options.take(PredictSampling)
    generator = load(open_run(options, METHODS))
    write_lines(files.output_file, generator.predict(detokenize=files.detokenize, **vars(sampling)))


def prepare_data(options: Options) -> None:
    """Writes tokenised train.txt and test.txt, as --data_dir and --mode=score read them."""
    source = Source(options)

    def files() -> dict[str, str]:
        corpus, _ = source.load()
        return {
            "train.txt": to_text(corpus.whole_training_text()),
            "test.txt": to_text(corpus.test),
        }

    prepare_files(options, source.name, files)
