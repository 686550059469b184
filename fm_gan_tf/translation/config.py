"""The modes of --task=decipher --method=translate."""

from fm_gan_tf import modes
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.modes import Mode, Room
from fm_gan_tf.runs.recipe import Recipe
from fm_gan_tf.settings import Options
from fm_gan_tf.translation.settings import (
    Answers,
    Multi30k,
    TranslateConfig,
    TwoTexts,
    check_direction,
)

RECIPE = Recipe("fm_gan_tf.translation.recipes.translate")


def is_named_by_data(options: Options) -> bool:
    """Whether the command names data that only translation reads."""
    return options.given.get("dataset") == "multi30k" or options.any_given("language")


def _train(options: Options) -> TranslateConfig:
    fields = modes.training_fields(options, default_method="translate")
    source: TwoTexts | Multi30k
    if options.source(own=["plain_file", "cipher_file"], named=Multi30k.own_flags()) == "own":
        source = options.take(TwoTexts())
    else:
        source = options.take(Multi30k())
    return TranslateConfig(
        **fields,
        recipe=RECIPE,
        settings=options.take(RECIPE.defaults()),
        names_data=options.any_given(*source.flags, *Answers.own_flags()),
        source=source,
        answers=options.take(Answers()),
        reader=options.take(TextReader()),
    )


def _reader(options: Options) -> TextReader:
    options.accept("direction")
    check_direction(options.given.get("direction", "decipher"))
    return options.take(TextReader())


ROOM = Room(
    package="fm_gan_tf.translation",
    methods={"translate": "A dictionary between two real languages."},
    modes={
        "train": Mode("task:train", _train),
        "evaluate": Mode("task:evaluate", modes.open_run),
        "predict": Mode("task:predict", modes.open_run, modes.predict_files, _reader),
        "export": modes.EXPORT,
    },
    other_groups=[Multi30k(), TwoTexts(), Answers()],
    recipes=[RECIPE],
    validation_scores={"word_match": True},
    test_scores=["precision_500", "bleu"],
    everyday={
        "Translating (with --plain_file and --cipher_file, or --dataset=multi30k)": [
            (Multi30k(), "language"),
            (Answers(), "dictionary_file"),
        ]
    },
)
