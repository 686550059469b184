"""The modes of the style_transfer task that train or apply one model."""

from fm_gan_tf.data.rows import to_text
from fm_gan_tf.data.text_files import TextReader, write_lines
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Options
from fm_gan_tf.tasks.command import (
    PredictFiles,
    choose_method,
    open_run,
    prepare_files,
    tensorboard_command,
)
from fm_gan_tf.tasks.style_transfer.corpus import STYLES, Corpus
from fm_gan_tf.tasks.style_transfer.judging import COPY, Judge
from fm_gan_tf.tasks.style_transfer.method_settings import MleSettings
from fm_gan_tf.tasks.style_transfer.settings import METHODS, Direction, JudgeSettings, Search
from fm_gan_tf.tasks.style_transfer.sources import Source
from fm_gan_tf.tasks.style_transfer.transferrer import Transferrer
from fm_gan_tf.tasks.style_transfer.transfers import FILE
from fm_gan_tf.training import loop
from fm_gan_tf.training.checkpoints import Checkpoint
from fm_gan_tf.training.run_folder import RunFolder
from fm_gan_tf.training.settings import DeviceSettings, RunSettings
from fm_gan_tf.training.starting import start_run
from fm_gan_tf.training.strategy import make_strategy
from fm_gan_tf.training.workers import is_chief

load = Transferrer.of_run


def train(options: Options) -> None:
    method, folder = choose_method(options, METHODS)
    seed, source = options.take(RunSettings).seed, Source(options)
    settings, devices = options.take(METHODS[method].settings), options.take(DeviceSettings)
    search, judging = options.take(Search), options.take(JudgeSettings)
    options.refuse_rest(f"--method={method} on this data")
    assert isinstance(settings, MleSettings)
    strategy = make_strategy(devices, settings.batch_size)
    corpus, objective = source.load(), METHODS[method].load()
    identity = ("style_transfer", method, corpus.fingerprint, corpus.facts)
    with start_run(folder, options, *identity, chief=is_chief(strategy)) as run:
        corpus.save(run)
        loop.train(lambda: objective(corpus, settings, seed), run, settings, strategy)
        if not run.writable:
            return
        _report(run, search, judging)
    print(f"\nTo see the run:\n  {tensorboard_command(run)}")


def _report(run: RunFolder, search: Search, judging: JudgeSettings) -> None:
    transferrer, corpus = load(run), Corpus.load(run)
    outputs = {s: transferrer.transfer(corpus.test[s], 1 - s, search.beam_size) for s in STYLES}
    for style, rows in outputs.items():
        run.write(f"{FILE}.{style}", to_text(rows))
    judge = Judge(corpus, judging)
    metrics = judge(outputs)
    print(judge.table({run.config["method"]: metrics, COPY: judge(dict(enumerate(corpus.test)))}))
    for style in STYLES:
        for before, after in zip(corpus.test[style][:3], outputs[style], strict=False):
            print(f"\n{style}: {' '.join(before)}\n{1 - style}: {' '.join(after)}")
    run.write_json(
        "metrics.json", metrics | judge.facts | vars(search) | Checkpoint.latest(run).progress
    )


def evaluate(options: Options) -> None:
    search, given = options.take(Search), options.take(JudgeSettings)
    run = open_run(options, METHODS)
    # The judge's size is the run's; where it is kept is the caller's business.
    stored = run.settings | {"judge_dir": given.judge_dir}
    _report(run, search, options.take(JudgeSettings, stored))


def predict(options: Options) -> None:
    files, reader = options.take(PredictFiles), options.take(TextReader)
    style, search = options.take(Direction).target_style, options.take(Search)
    run = open_run(options, METHODS)
    if style is None:
        raise UserError("--target_style is needed: 0 or 1.")
    transferrer, lines = load(run), reader.lines(files.input_file, "input_file")
    outputs = transferrer.predict(lines, style, search.beam_size, files.detokenize)
    write_lines(files.output_file, outputs)


def prepare_data(options: Options) -> None:
    """Writes the tokenised splits, as --data_dir reads them."""
    source = Source(options)
    prepare_files(options, source.name, lambda: source.load().files())
