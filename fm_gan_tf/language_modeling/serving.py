"""A generator as a SavedModel that writes text, for programs that lack this package."""

import tempfile

import tensorflow as tf

from fm_gan_tf import storage
from fm_gan_tf.data.tokenizer import CLITIC, LINE_BREAK, SPACE
from fm_gan_tf.data.vocabulary import FIRST_WORD
from fm_gan_tf.language_modeling.generator import Generator
from fm_gan_tf.nn import sampler

FOLDER = "sampler"
USAGE = """To draw sentences with TensorFlow alone:
  import tensorflow as tf
  sampler = tf.saved_model.load({folder!r})
  print([line.decode() for line in sampler.sample(count=5, seed=0).numpy()])"""


def sampler_files(generator: Generator) -> dict[str, bytes]:
    model = generator.model
    words = [""] * FIRST_WORD + list(generator.vocabulary.tokens[FIRST_WORD:])
    scalars = [tf.TensorSpec([], kind) for kind in (tf.int32, tf.int32, tf.float32)]

    @tf.function(input_signature=scalars, autograph=False)
    def sample(
        count: int, seed: int = 0, temperature: float = generator.own_temperature
    ) -> tf.Tensor:
        latent = None
        if model.latent_size:
            latent = tf.random.stateless_normal([count, model.latent_size], [seed, 1])
        memory = model.begin(count, latent)
        uniform = tf.random.stateless_uniform([count, generator.length], [seed, 0])
        decoding = sampler.Decoding(temperature)
        ids = sampler.sample(model.step, memory, uniform, decoding, drop_finished=True)
        items = _joined(tf.gather(words, ids), generator.tokenizer.rule)
        return tf.strings.regex_replace(items, f" ?{LINE_BREAK} ?", "\n")

    module = tf.Module()
    module.weights = [weight.value for weight in model.weights]
    module.sample = sample
    with tempfile.TemporaryDirectory() as folder:
        tf.saved_model.save(module, folder)
        return {f"{FOLDER}/{name}": content for name, content in storage.contents(folder).items()}


def _joined(tokens: tf.Tensor, rule: str) -> tf.Tensor:
    """Tokens [count, length] as a person would type them."""
    if rule == "characters":
        return tf.strings.regex_replace(tf.strings.reduce_join(tokens, 1), SPACE, " ")
    lines = tf.strings.strip(tf.strings.reduce_join(tokens, 1, separator=" "))
    space_before_a_mark = rf" ([.,!?;:%)]|(?:{CLITIC.pattern})\b)"
    space_after_a_bracket = r"(\() "
    return tf.strings.regex_replace(
        lines, f"{space_before_a_mark}|{space_after_a_bracket}", r"\1\2"
    )
