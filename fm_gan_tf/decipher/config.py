"""The decipher task's methods and modes."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from fm_gan_tf import modes
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.decipher import settings as own
from fm_gan_tf.decipher.compat import hparams
from fm_gan_tf.decipher.compat.hparams import OriginalSettings
from fm_gan_tf.decipher.data.settings import (
    BROWN_W200,
    OwnFiles,
    ProblemSettings,
    Recipe,
    RecordFolder,
    RecordNames,
)
from fm_gan_tf.decipher.networks.settings import (
    ARCHITECTURES,
    UNIFORM_START,
    Architecture,
    ConvolutionSettings,
    GridSettings,
    NetworkChoice,
    ResidualSettings,
    TableSettings,
    WindowSettings,
)
from fm_gan_tf.decipher.settings import GanSettings
from fm_gan_tf.messages import UserError, import_code, note
from fm_gan_tf.modes import Mode, Room
from fm_gan_tf.reports.systems import CompareSettings, named_systems
from fm_gan_tf.runs.config import Method, PredictFiles, TrainConfig
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.settings import Options, Settings

_HOME = "fm_gan_tf.decipher.methods"
_FM_GAN, _CIPHERGAN = GanSettings(own.FmdSettings()), GanSettings(own.CipherGanSettings())
METHODS = {
    "fm_gan": Method(_FM_GAN, f"{_HOME}.fm_gan:FmGan", "A GAN whose loss is FMD."),
    "word_fmd": Method(
        own.WordFmdSettings(), f"{_HOME}.word_fmd:solve", "Transport between words; takes seconds."
    ),
    "frequency": Method(Settings(), f"{_HOME}.frequency:solve", "Matches symbols by frequency."),
    "mle": Method(own.LikelihoodSettings(), f"{_HOME}.mle:solve", "The likeliest key, by bigrams."),
    "ciphergan": Method(_CIPHERGAN, f"{_HOME}.fm_gan:LeastSquaresGan", "CipherGAN's loss."),
}
# Off the grid, these take the GANs' places.
TWO_WAY = {"fm_gan": f"{_HOME}.two_way:FmGan", "ciphergan": f"{_HOME}.two_way:CipherGan"}
_SOURCES = {
    "files": ("plain_file", "cipher_file"),
    "records": (*RecordFolder.own_flags(), "hparam_sets", "hparams"),
    "recipe": Recipe.own_flags().keys() - OwnFiles.own_flags().keys(),
}
SCORE_TITLES = {
    "accuracy": "accuracy",
    "accuracy_without_unk": "without <unk>",
    "key_recovered": "key recovered",
    "fluency": "fluency",
    "familiar_pairs": "familiar pairs",
}


def tag_of(score: str) -> str:
    """A score's name in TensorBoard, which sorts by name and so shows accuracy first."""
    return {"accuracy": "accuracy/decipher", "word_match": score}.get(score, f"held_out/{score}")


@dataclasses.dataclass(frozen=True, kw_only=True)
class DecipherConfig(TrainConfig):
    settings: Any
    source: OwnFiles | RecordFolder | Recipe
    reader: TextReader
    problem: ProblemSettings
    original: OriginalSettings
    # For the adversarial methods only.
    networks: NetworkChoice | None = None
    generator: TableSettings | ResidualSettings | None = None
    critic: WindowSettings | ConvolutionSettings | None = None
    grid: GridSettings | None = None
    checkpoint: Any = None  # an `OriginalCheckpoint` to start from

    @property
    def headline(self) -> str:
        if not self.networks:
            return ""
        loss = "FMD" if self.method == "fm_gan" else "CipherGAN's least squares"
        parts = f"--generator={self.networks.generator} --critic={self.networks.critic}"
        return f"Objective: {loss} (--method={self.method} {parts})"


def _recipe(options: Options, presets: Mapping[str, Any] | None = None) -> Recipe:
    recipe = options.take(Recipe(), BROWN_W200 if options.any_given("dataset") else presets)
    # CipherGAN lets these pass, so its users' commands must not be refused.
    for flag in filter(options.any_given, recipe.unused):
        note(f"--{flag} has no effect with this corpus and cipher.")
    return recipe


def _source(options: Options, presets: Mapping[str, Any]) -> OwnFiles | RecordFolder | Recipe:
    if (kind := options.source(**_SOURCES)) == "files":
        return options.take(OwnFiles())
    if kind == "records":
        return options.take(RecordFolder(), presets)
    return _recipe(options, BROWN_W200)


def _add_hparams(options: Options, original: OriginalSettings) -> dict[str, Any]:
    """Adds the flags that --hparams stands for to those that were given, and returns them."""
    flags = hparams.parse_hparams(options.given.get("hparams") or "")
    if (original.hparam_sets or "").startswith("simple_cipher") and flags.pop("timing_type", None):
        note("--hparams: timing_type is ignored with simple_cipher, as in CipherGAN.")
    for flag, value in flags.items():
        if options.given.setdefault(flag, value) != value:
            raise UserError(f"--hparams and --{flag} disagree. Give one of them.")
    if options.any_given("metrics"):
        note(f"--metrics={original.metrics} is not computed; held-out accuracy takes its place.")
    return flags


def _checkpoint(options: Options, presets: dict[str, Any]) -> Any:
    """CipherGAN's, if the command starts from one. Its sizes join the `presets`."""
    if not (path := options.value("init_checkpoint")):
        return None
    checkpoint = import_code("fm_gan_tf.decipher.compat.checkpoint:OriginalCheckpoint")(path)
    presets |= checkpoint.settings()
    if "timing_type" not in presets and not options.value("timing_type"):
        raise UserError(
            f"--init_checkpoint: {path} has no learned timing, and does not record whether it "
            "had any other. Give --timing_type=transformer or --timing_type=none, as it was "
            "trained; simple_cipher has none."
        )
    return checkpoint


def _adversarial_fields(
    options: Options, defaults: Settings, presets: dict[str, Any]
) -> dict[str, Any]:
    if name := options.take(Architecture()).architecture:
        options.implied |= ARCHITECTURES[name]
    choice, grid = options.take(NetworkChoice(), presets), None
    table, windows = choice.generator == "table", choice.critic == "windows"
    if not table:
        options.refuse(["init"], "CipherGAN's generator; it needs --generator=table")
    if not table and (windows or options.value("window_length")):
        unused = ["pool_size", "cycle_norm", "keep_padding"]
        options.refuse(unused, "--generator=ciphergan on windows")
        grid = options.take(GridSettings())
        presets = presets | own.GRID_TRAINING | grid.values
    elif windows:
        presets = UNIFORM_START if options.value("init") == "uniform" else {}
    else:
        presets = own.NETWORK_TRAINING | presets
    generator = TableSettings() if table else ResidualSettings()
    critic = WindowSettings() if windows else ConvolutionSettings()
    networks = {
        "generator": options.take(generator, presets),
        "critic": options.take(critic, presets),
    }
    return (
        networks
        | modes.with_devices(options, defaults, presets)
        | {"networks": choice, "grid": grid}
    )


def _train(options: Options) -> DecipherConfig:
    if (
        options.any_given("model")
        and options.given.setdefault("method", "ciphergan") != "ciphergan"
    ):
        raise UserError("--model=cycle_gan means --method=ciphergan. Give one of them.")
    fields = modes.training_fields(options)
    original = options.take(OriginalSettings())
    presets, added = hparams.presets_of(original.hparam_sets), _add_hparams(options, original)
    defaults, context = METHODS[fields["method"]].settings, f"--method={fields['method']}"
    source = _source(options, presets)
    if isinstance(defaults, GanSettings):
        if isinstance(source, Recipe) and source.is_embedded:
            presets["generator"] = "ciphergan"
        fields["checkpoint"] = None if fields["resumed"] else _checkpoint(options, presets)
        fields |= _adversarial_fields(options, defaults, presets)
        context += " --generator={generator} --critic={critic}".format(**options.resolved)
    else:
        fields["settings"] = options.take(defaults)
    reader, problem = options.take(TextReader()), options.take(ProblemSettings())
    # Named as the user wrote it, before the general check names its flag.
    for name, flag in hparams.HPARAMS.items():
        if flag in added and flag not in options.resolved:
            advice = " It needs --model=cycle_gan." * (flag in own.CipherGanSettings.own_flags())
            raise UserError(f"--hparams: {name} has no effect with {context}.{advice}")
    options.refuse_rest(f"{context} on this data")
    fields["names_data"] = options.any_given(*source.flags, *reader.flags)
    return DecipherConfig(
        **fields, source=source, reader=reader, problem=problem, original=original
    )


def _model(options: Options) -> RunFolder | TrainConfig:
    """A run, or a checkpoint of CipherGAN's with its data."""
    if not options.any_given("init_checkpoint"):
        return modes.open_run(options)
    options.refuse(["output_dir"], "--init_checkpoint, unless --mode=train")
    return _train(options)


_MODES = {
    "train": Mode("task:train", _train),
    "search": modes.SEARCH,
    "evaluate": Mode("task:evaluate", _model),
    "predict": Mode("task:predict", modes.predict_files, TextReader(), own.Direction(), _model),
    "prepare_data": Mode("task:prepare_data", _recipe, RecordNames(), TextReader()),
    "compare": Mode("evaluation.comparing:compare", CompareSettings(), named_systems),
    "export": modes.EXPORT,
}
ROOM = Room(
    package="fm_gan_tf.decipher",
    description="Crack a cipher: train on ciphertext and other text, or solve one short cipher.",
    methods={n: m.description for n, m in METHODS.items()},
    modes=_MODES,
    other_groups=(
        *(
            *(OwnFiles(), RecordFolder(), Recipe(), ProblemSettings(), OriginalSettings()),
            *(NetworkChoice(), Architecture(), TableSettings(), ResidualSettings()),
            *(WindowSettings(), ConvolutionSettings(), GridSettings()),
        ),
        *(m.settings for m in METHODS.values()),
    ),
    validation_scores={"validation_pair_match": True},
    test_scores=("accuracy", "fluency"),
    examples=(
        "--task=decipher",
        "--task=decipher --method=word_fmd --plain_file=english.txt --cipher_file=secret.txt",
        "--mode=predict --output_dir=runs/decipher-word_fmd --input_file=secret.txt",
    ),
    everyday={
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
            (
                METHODS["fm_gan"].settings.updated(own.GRID_TRAINING),
                "train_steps batch_size learning_rate cycle_weight",
            ),
        ],
        "Deciphering a file": [
            (PredictFiles(), "input_file output_file detokenize"),
            (own.Direction(), "direction"),
        ],
        "Comparing": [(CompareSettings(), "inputs")],
    },
)
