"""From flags to the configs of the decipher task."""

import contextlib
import dataclasses
import os
from collections.abc import Mapping
from typing import Any

from fm_gan_tf import storage
from fm_gan_tf.cli.common import (
    Mode,
    Task,
    export_mode,
    named_systems,
    open_run,
    predict_files,
    training_fields,
)
from fm_gan_tf.cli.options import Options
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.messages import UserError, note, quiet_imports
from fm_gan_tf.settings import ARCHITECTURES, Settings
from fm_gan_tf.tasks.decipher.compat import hparams
from fm_gan_tf.tasks.decipher.compat.hparams import OriginalSettings
from fm_gan_tf.tasks.decipher.config import (
    METHODS,
    CompareConfig,
    CompareSettings,
    DecipherConfig,
    Direction,
    EvaluateConfig,
    PredictConfig,
    PrepareConfig,
    SolveConfig,
    SolveFiles,
    SolveSettings,
)
from fm_gan_tf.tasks.decipher.data.settings import (
    BROWN_W200,
    OwnFiles,
    ProblemSettings,
    Recipe,
    RecordFolder,
    RecordNames,
)
from fm_gan_tf.tasks.decipher.methods.settings import (
    GRID_TRAINING,
    NETWORK_TRAINING,
    CipherGanSettings,
    FmGanSettings,
    GanSettings,
)
from fm_gan_tf.tasks.decipher.networks.settings import (
    UNIFORM_START,
    ConvolutionSettings,
    GridSettings,
    NetworkChoice,
    ResidualSettings,
    TableSettings,
    WindowSettings,
)
from fm_gan_tf.training.config import PredictFiles
from fm_gan_tf.training.run_files import checkpoint_steps
from fm_gan_tf.training.run_folder import RunFolder, check_outside_runs
from fm_gan_tf.training.settings import DeviceSettings

_MODES = "fm_gan_tf.tasks.decipher.task"
_FOLDER_FLAGS = (*RecordFolder.declarations(), "hparam_sets", "hparams")


def _recipe(options: Options, presets: Mapping[str, Any]) -> Recipe:
    recipe = options.take(Recipe, BROWN_W200 if options.any_given("dataset") else presets)
    # CipherGAN lets these pass, so its users' commands must not be refused.
    for flag in filter(options.any_given, recipe.unused):
        note(f"--{flag} has no effect with this corpus and cipher.")
    return recipe


def _source(options: Options, presets: Mapping[str, Any]) -> OwnFiles | RecordFolder | Recipe:
    if options.any_given("plain_file", "cipher_file"):
        return options.take(OwnFiles)
    if options.any_given(*_FOLDER_FLAGS):
        return options.take(RecordFolder, presets)
    return _recipe(options, BROWN_W200)


def _add_hparams(options: Options, original: OriginalSettings, stored: Mapping[str, Any]) -> None:
    """Adds the flags that --hparams stands for to those that were given."""
    for flag, value in hparams.parse_hparams(original.hparams or "").items():
        untimed = (original.hparam_sets or "").startswith("simple_cipher") and flag == "timing_type"
        if untimed and stored.get(flag) != value:
            note("--hparams: timing_type is ignored with simple_cipher, as in CipherGAN.")
        elif options.given.setdefault(flag, value) != value:
            raise UserError(f"--hparams and --{flag} disagree. Give one of them.")
    if original.metrics:
        note(f"--metrics={original.metrics} is not computed; held-out accuracy takes its place.")


def _default_networks(stored: Mapping[str, Any], source: object) -> dict[str, Any]:
    """A run goes on as it began. A new one goes by where its text comes from."""
    if "generator" in stored:
        return {part: stored[part] for part in ("generator", "critic")}
    return {"generator": "ciphergan"} if isinstance(source, Recipe) and source.is_embedded else {}


def _stored_settings(fields: Mapping[str, Any]) -> Mapping[str, Any]:
    """Those of the run that this command would resume, if any."""
    with contextlib.suppress(UserError):
        run = RunFolder.open(fields["output_dir"], "decipher")
        if checkpoint_steps(run.path) and not fields["run"].overwrite_output:
            return run.settings
    return {}


def _choose_networks(
    options: Options, presets: Mapping[str, Any], default: Mapping[str, Any]
) -> NetworkChoice:
    asked = options.take(NetworkChoice, presets).architecture
    choice = options.take(NetworkChoice, ARCHITECTURES[asked] if asked else default)
    pair = {"generator": choice.generator, "critic": choice.critic}
    name = next((name for name, parts in ARCHITECTURES.items() if parts == pair), None)
    options.resolved["architecture"] = name
    return dataclasses.replace(choice, architecture=name)


def _adversarial_fields(
    options: Options,
    group: type[Settings],
    presets: dict[str, Any],
    default: Mapping[str, Any],
    stored: Mapping[str, Any],
) -> dict[str, Any]:
    checkpoint = None
    if path := options.given.get("init_checkpoint"):
        with quiet_imports():
            from fm_gan_tf.tasks.decipher.compat.checkpoint import OriginalCheckpoint
        checkpoint = OriginalCheckpoint(path)
        timing = {"timing_type": stored["timing_type"]} if "timing_type" in stored else {}
        presets = presets | timing | checkpoint.settings()
        if "timing_type" not in presets and not options.any_given("timing_type"):
            raise UserError(
                f"--init_checkpoint: {path} has no learned timing, and does not record whether it "
                "had any other. Give --timing_type=transformer or --timing_type=none, as it was "
                "trained; simple_cipher has none."
            )
    choice = _choose_networks(options, presets, default)
    table, windows = choice.generator == "table", choice.critic == "windows"
    grid = None
    if not table:
        options.refuse(["init"], "CipherGAN's generator; it needs --generator=table")
    if not table and (windows or options.any_given("window_length")):
        options.refuse(
            ["pool_size", "cycle_norm", "keep_padding"], "--generator=ciphergan on windows"
        )
        grid = options.take(GridSettings)
        began = {name: stored[name] for name in GRID_TRAINING if name in stored}
        presets = presets | GRID_TRAINING | began | vars(grid)
    elif windows:
        presets = UNIFORM_START if options.given.get("init") == "uniform" else {}
    else:
        presets = NETWORK_TRAINING | presets
    return {
        "networks": choice,
        "generator": options.take(TableSettings if table else ResidualSettings, presets),
        "critic": options.take(WindowSettings if windows else ConvolutionSettings, presets),
        "settings": options.take(group, presets),
        "devices": options.take(DeviceSettings),
        "grid": grid,
        "checkpoint": checkpoint,
    }


def train(options: Options) -> DecipherConfig:
    original = options.take(OriginalSettings)
    if original.model and options.given.setdefault("method", "ciphergan") != "ciphergan":
        raise UserError("--model=cycle_gan means --method=ciphergan. Give one of them.")
    presets, fields = hparams.presets_of(original.hparam_sets), training_fields(options, METHODS)
    stored = _stored_settings(fields) if options.resolved["mode"] == "train" else {}
    _add_hparams(options, original, stored)
    group, context = METHODS[fields["method"]].settings, f"--method={fields['method']}"
    fields |= {
        "source": _source(options, presets),
        "reader": options.take(TextReader),
        "problem": options.take(ProblemSettings),
    }
    if issubclass(group, GanSettings):
        default = _default_networks(stored, fields["source"])
        fields |= _adversarial_fields(options, group, presets, default, stored)
        context += " --generator={generator} --critic={critic}".format(**options.resolved)
    else:
        fields["settings"] = options.take(group)
    # Named as the user wrote it, before the general check names its flag.
    unused = hparams.parse_hparams(original.hparams or "").keys() - options.resolved.keys()
    for name, flag in hparams.HPARAMS.items():
        if flag in unused:
            advice = (
                " It needs --model=cycle_gan." if flag in CipherGanSettings.declarations() else ""
            )
            raise UserError(f"--hparams: {name} has no effect with {context}.{advice}")
    options.refuse_rest(f"{context} on this data")
    return DecipherConfig(original=original, **fields)


def _model(options: Options) -> RunFolder | DecipherConfig:
    if not options.any_given("init_checkpoint"):
        return open_run(options, METHODS)
    options.refuse(["output_dir"], "--init_checkpoint, unless --mode=train")
    return train(options)


def predict(options: Options) -> PredictConfig:
    files, reader = predict_files(options), options.take(TextReader)
    direction = options.take(Direction)
    return PredictConfig(_model(options), files, reader, direction)


def prepare_data(options: Options) -> PrepareConfig:
    return PrepareConfig(_recipe(options, {}), options.take(RecordNames), options.take(TextReader))


def compare(options: Options) -> CompareConfig:
    return CompareConfig(options.take(CompareSettings), named_systems(options))


def _place(path: str) -> str:
    return os.path.realpath(storage.path_of(path))


def solve(options: Options) -> SolveConfig:
    if options.any_given("cipher_file"):
        raise UserError("--mode=solve reads its cipher from --input_file, not --cipher_file.")
    files = options.take(SolveFiles)
    outputs = {flag: getattr(files, flag) for flag in ("output_file", "report_file")}
    for flag, path in outputs.items():
        if path and path != "-":
            check_outside_runs(path, flag)
    if files.report_file and _place(files.report_file) == _place(files.output_file):
        raise UserError(
            "--output_file and --report_file must differ. By default the reading goes to stdout."
        )
    return SolveConfig(files, options.take(TextReader), options.take(SolveSettings))


TASK = Task(
    "Crack a cipher: train on ciphertext and unrelated plaintext, or solve one short cipher.",
    METHODS,
    {
        "train": Mode("Find the key, and score it on held-out text.", train, f"{_MODES}:train"),
        "solve": Mode(
            "Read one short cipher, with no training.",
            solve,
            "fm_gan_tf.tasks.decipher.solver.solving:solve_file",
        ),
        "evaluate": Mode(
            "Score a run again.",
            lambda options: EvaluateConfig(_model(options)),
            f"{_MODES}:evaluate",
        ),
        "predict": Mode("Decipher or encipher a file, or stdin.", predict, f"{_MODES}:predict"),
        "prepare_data": Mode("Write CipherGAN's records.", prepare_data, f"{_MODES}:prepare_data"),
        "compare": Mode(
            "Set runs side by side.",
            compare,
            "fm_gan_tf.tasks.decipher.evaluation.comparing:compare",
        ),
        "export": export_mode(METHODS, _MODES),
    },
    (
        *(OwnFiles, RecordFolder, Recipe, RecordNames, ProblemSettings, NetworkChoice),
        *(method.settings for method in METHODS.values()),
        *(TableSettings, ResidualSettings, WindowSettings, ConvolutionSettings, GridSettings),
        *(OriginalSettings, Direction, CompareSettings, SolveFiles, SolveSettings),
    ),
    (
        "--task=decipher",
        "--task=decipher --mode=solve --input_file=secret.txt",
        "--task=decipher --method=word_fmd --plain_file=english.txt --cipher_file=secret.txt",
        "--mode=predict --output_dir=runs/decipher-word_fmd --input_file=secret.txt",
    ),
    {
        "Solving a short cipher (with --input_file, and --plain_file if it is not English)": [
            (SolveSettings(), "symbols time_limit"),
            (SolveFiles(), "report_file"),
        ],
        "Training on your own cipher": [
            (
                OwnFiles(),
                "plain_file cipher_file test_plain_file test_cipher_file char_level lowercase",
            ),
            (ProblemSettings(), "period"),
            (TextReader(), "encoding text_column"),
        ],
        "A cipher that the program makes": [
            (Recipe(**BROWN_W200), "cipher vigenere_key key_period vocab_size corpus_file")
        ],
        "CipherGAN's files": [
            (RecordFolder(), "data_dir train_name test_name"),
            (OriginalSettings(), "hparam_sets hparams"),
            (ResidualSettings(), "init_checkpoint"),
        ],
        "Training (the defaults are those of CipherGAN's generator on windows)": [
            (NetworkChoice("ciphergan"), "generator critic"),
            (FmGanSettings(**GRID_TRAINING), "train_steps batch_size learning_rate cycle_weight"),
        ],
        "Deciphering a file": [
            (PredictFiles(), "input_file output_file detokenize"),
            (Direction(), "direction"),
        ],
        "Comparing": [(CompareSettings(), "inputs")],
    },
)
