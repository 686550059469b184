"""The decipher task's modes, and how a command's flags choose its recipe and its data."""

import dataclasses
from typing import TYPE_CHECKING, Any

from fm_gan_tf import modes
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.decipher.compat import hparams
from fm_gan_tf.decipher.compat.hparams import HparamSet, OriginalSettings
from fm_gan_tf.decipher.data.settings import (
    BROWN_W200,
    MadeCipher,
    OwnFiles,
    ProblemSettings,
    RecordFolder,
    RecordNames,
    Source,
)
from fm_gan_tf.decipher.settings import (
    ARCHITECTURES,
    Architecture,
    Direction,
    NetworkChoice,
    PlanChoice,
)
from fm_gan_tf.messages import UserError, import_code, note
from fm_gan_tf.modes import Mode, Room
from fm_gan_tf.reports.systems import CompareSettings, named_systems
from fm_gan_tf.runs.config import PredictFiles, TrainConfig
from fm_gan_tf.runs.recipe import Recipe
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.settings import Options
from fm_gan_tf.training.settings import DeviceSettings

if TYPE_CHECKING:
    from fm_gan_tf.decipher.compat.checkpoint import OriginalCheckpoint

METHODS = {
    "fm_gan": "A GAN whose loss is FMD.",
    "word_fmd": "Transport between words; takes seconds.",
    "frequency": "Matches symbols by frequency.",
    "mle": "The likeliest key, by bigrams.",
    "ciphergan": "CipherGAN's loss.",
}
_ADVERSARIAL_METHODS = ("fm_gan", "ciphergan")
_RECIPES = "fm_gan_tf.decipher.recipes"
# The flags that name each source of data.
_SOURCES = {
    "files": ("plain_file", "cipher_file"),
    "records": (*RecordFolder.own_flags(), "hparam_sets", "hparams"),
    "made": MadeCipher.own_flags().keys() - OwnFiles.own_flags().keys(),
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class DecipherConfig(TrainConfig):
    recipe: Recipe
    source: Source
    reader: TextReader
    problem: ProblemSettings
    original: OriginalSettings
    networks: NetworkChoice | None = None  # None unless the method is adversarial.
    checkpoint: "OriginalCheckpoint | None" = None  # CipherGAN's weights, to start from.

    @property
    def window_length(self) -> int | None:
        """None unless the recipe trains on the grid."""
        return self.settings.values.get("window_length")


def choose_recipe(method: str, networks: NetworkChoice | None, options: Options) -> Recipe:
    if networks is None:
        return Recipe(f"{_RECIPES}.{method}")
    if networks.generator == "table":
        name = "table" if networks.critic == "windows" else "table_discriminator"
    elif networks.critic == "windows":
        name = "grid"
    elif options.value("window_length"):
        name = "grid_discriminator"
    else:
        name = "sentences"
    if method == "ciphergan":
        name += "_least_squares"
    elif name.startswith("grid") and options.take(PlanChoice()).plan == "exact":
        name += "_exact"
    return Recipe(f"{_RECIPES}.{name}")


def _choose_networks(options: Options, source: Source, follows_ciphergan: bool) -> NetworkChoice:
    """`follows_ciphergan` says that the command names CipherGAN's hyperparameters or weights."""
    architecture = options.take(Architecture()).architecture
    if architecture:
        options.given = ARCHITECTURES[architecture] | options.given
    if follows_ciphergan:
        return options.take(NetworkChoice("ciphergan", "ciphergan"))
    if isinstance(source, MadeCipher) and source.is_embedded:
        return options.take(NetworkChoice("ciphergan", "windows"))
    return options.take(NetworkChoice("table", "windows"))


def _made_cipher(options: Options, defaults: MadeCipher) -> MadeCipher:
    cipher = options.take(defaults)
    # CipherGAN lets these pass, so its users' commands must not be refused.
    for flag in cipher.unused:
        if options.any_given(flag):
            note(f"--{flag} has no effect with this corpus and cipher.")
    return cipher


def _cipher_to_prepare(options: Options) -> MadeCipher:
    return _made_cipher(options, BROWN_W200 if options.any_given("dataset") else MadeCipher())


def _source(options: Options, named: HparamSet) -> Source:
    kind = options.source(**_SOURCES)
    if kind == "files":
        return options.take(OwnFiles())
    if kind == "records":
        return options.take(RecordFolder(vocab_filename=named.vocab_filename))
    return _made_cipher(options, BROWN_W200)


def _open_checkpoint(options: Options) -> "OriginalCheckpoint | None":
    path = options.value("init_checkpoint")
    if not path:
        return None
    return import_code("fm_gan_tf.decipher.compat.checkpoint:OriginalCheckpoint")(path)


def _named_values(
    options: Options, recipe: Recipe, named: HparamSet, checkpoint: "OriginalCheckpoint | None"
) -> dict[str, Any]:
    """What --hparam_sets and --init_checkpoint stand for, where a recipe has what they describe."""
    flags = recipe.written_defaults
    values: dict[str, Any] = {}
    if "timing_type" in flags:  # It has at least one of CipherGAN's networks.
        values |= named.networks
    if "keep_padding" in flags:  # It reads whole sentences, as CipherGAN does.
        values |= named.training
    if checkpoint:
        values |= checkpoint.sizes()
        if "timing_type" not in values and not options.value("timing_type"):
            raise UserError(
                f"{checkpoint.source} has no learned timing, and does not record whether it "
                "had any other. Give --timing_type=transformer or --timing_type=none, as it was "
                "trained; simple_cipher has none."
            )
    return values


def _train(options: Options) -> DecipherConfig:
    hparams.add_method_of_model(options)
    fields = modes.training_fields(options)
    original = options.take(OriginalSettings())
    named = hparams.named_set(original.hparam_sets)
    from_hparams = hparams.add_flags(options, original)
    source = _source(options, named)

    networks = None
    checkpoint = None
    if fields["method"] in _ADVERSARIAL_METHODS:
        if not fields["resumed"]:
            checkpoint = _open_checkpoint(options)
        networks = _choose_networks(options, source, bool(original.hparam_sets or checkpoint))
        fields["devices"] = options.take(DeviceSettings())
    recipe = choose_recipe(fields["method"], networks, options)
    defaults = recipe.defaults().updated(_named_values(options, recipe, named, checkpoint))
    settings = options.take(defaults)

    reader = options.take(TextReader())
    config = DecipherConfig(
        **fields,
        recipe=recipe,
        settings=settings,
        source=source,
        reader=reader,
        problem=options.take(ProblemSettings()),
        original=original,
        networks=networks,
        checkpoint=checkpoint,
        names_data=options.any_given(*source.flags, *reader.flags),
    )
    hparams.refuse_unused(options, from_hparams, modes.describe_training(config))
    return config


def _model(options: Options) -> RunFolder | TrainConfig:
    """A run, or a checkpoint of CipherGAN's with its data."""
    if not options.any_given("init_checkpoint"):
        return modes.open_run(options)
    options.refuse(["output_dir"], "--init_checkpoint, unless --mode=train")
    return _train(options)


_OWN_FILES = "plain_file cipher_file test_plain_file test_cipher_file char_level lowercase"
ROOM = Room(
    package="fm_gan_tf.decipher",
    description="Crack a cipher: train on ciphertext and other text, or solve one short cipher.",
    methods=METHODS,
    recipes=Recipe.all_in(_RECIPES),
    modes={
        "train": Mode("task:train", _train),
        "search": modes.SEARCH,
        "evaluate": Mode("task:evaluate", _model),
        "predict": Mode("task:predict", modes.predict_files, TextReader(), Direction(), _model),
        "prepare_data": Mode("task:prepare_data", _cipher_to_prepare, RecordNames(), TextReader()),
        "compare": Mode("evaluation.comparing:compare", CompareSettings(), named_systems),
        "export": modes.EXPORT,
    },
    other_groups=(
        OwnFiles(),
        RecordFolder(),
        MadeCipher(),
        ProblemSettings(),
        OriginalSettings(),
        NetworkChoice(),
        Architecture(),
        PlanChoice(),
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
            (OwnFiles(), _OWN_FILES),
            (ProblemSettings(), "period"),
            (TextReader(), "encoding text_column split_sentences"),
        ],
        "A cipher that the program makes": [
            (BROWN_W200, "cipher vigenere_key key_period vocab_size corpus_file")
        ],
        "CipherGAN's files": [
            (RecordFolder(), "data_dir train_name test_name"),
            (OriginalSettings(), "hparam_sets hparams"),
            (Recipe(f"{_RECIPES}.sentences"), "init_checkpoint"),
        ],
        "Training (the defaults are those of CipherGAN's generator on windows)": [
            (NetworkChoice("ciphergan"), "generator critic"),
            (PlanChoice(), "plan"),
            (
                Recipe(f"{_RECIPES}.grid_exact"),
                "train_steps batch_size learning_rate cycle_weight",
            ),
        ],
        "Deciphering a file": [
            (PredictFiles(), "input_file output_file detokenize"),
            (Direction(), "direction"),
        ],
        "Comparing": [(CompareSettings(), "inputs")],
    },
)
