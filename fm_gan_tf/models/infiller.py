"""A pretrained BART that fills a sentence's gaps in a style, and that judges whole sentences.

BART's own weights stay as they are. What trains is an adapter after each of its layers
(Houlsby et al. 2019), so a step is quicker and a checkpoint is small.
"""

from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from fm_gan_tf.nn.layers import IMPOSSIBLE, Linear, project

# BART's special tokens. The decoder's first token is END too.
BEGIN = 0
PAD = 1
END = 2

# The adapters are told their job: to fill gaps in style 0, or in style 1, or else this.
_READING = 2
_JOBS = 3
_ADAPTER_SCALE = 0.25  # It keeps the first steps from swamping what BART knows.
_ODDS_OF_A_FAULT = -2.5  # For each token at first, so that a sentence starts at about even odds.


class Packed(NamedTuple):
    """Several sentences in each row, as a tree of tokens. Each array is [rows, width]."""

    tokens: Any
    positions: Any  # In the token's own sentence.
    parents: Any  # The place of the token before it.
    ends: Any  # The place after the last token that follows from it.


class Caches(NamedTuple):
    """The keys and values of each layer's attention, while a sentence is being written."""

    own: list[tf.Tensor]
    source: list[tf.Tensor]


def _normalised(states: tf.Tensor) -> tf.Tensor:
    return states * tf.math.rsqrt(tf.reduce_mean(states**2, -1, keepdims=True) + 1e-6)


def _ancestors(text: Packed) -> tf.Tensor:
    """[rows, width, width]: whether the second token is the first, or leads up to it."""
    places = tf.range(text.tokens.shape[1])
    return (places[None, :] <= places[:, None]) & (places[:, None] < text.ends[:, None, :])


def _same_sentence(text: Packed) -> tf.Tensor:
    """[rows, width, width], for sentences that share no tokens."""
    return text.ends[:, :, None] == text.ends[:, None, :]


class _Adapter(keras.layers.Layer):
    def __init__(self, name: str, size: int, hidden_size: int) -> None:
        super().__init__(name=name, dtype="float32")
        self.down = Linear(name, "down", (size, hidden_size))
        shifts = keras.initializers.RandomNormal(stddev=0.5)
        self.jobs = Linear(name, "jobs", (_JOBS, hidden_size), shifts)
        self.up = Linear(name, "up", (hidden_size, size), "zeros")
        self.built = True

    def call(self, states: tf.Tensor, jobs: tf.Tensor) -> tf.Tensor:
        hidden = self.down(_normalised(states)) + self.jobs.rows(jobs)
        return states + _ADAPTER_SCALE * self.up(tf.nn.gelu(hidden))


class Adapters(keras.layers.Layer):
    """All that is trained."""

    def __init__(self, backbone: Any, hidden_size: int) -> None:
        super().__init__(name="adapters", dtype="float32")
        size = backbone.hidden_dim
        layers = range(backbone.num_layers)
        self.encoder = [_Adapter(f"encoder{number}", size, hidden_size) for number in layers]
        self.decoder = [_Adapter(f"decoder{number}", size, hidden_size) for number in layers]
        self.bias = Linear("output", "bias", (backbone.vocabulary_size,), "zeros")
        self.features = Linear("heads", "features", (size, hidden_size))
        self.heads = Linear("heads", "odds", (hidden_size, 2), "zeros")
        self.built = True


class Infiller:
    def __init__(self, backbone: Any, adapters: Adapters, outputs: np.ndarray, gap: int) -> None:
        """`backbone` is KerasHub's. It writes only the tokens in `outputs`. `gap` is <mask>."""
        self.backbone = backbone
        self.adapters = adapters
        self.outputs = outputs
        self.gap = gap

    def embed(self, tokens: Any) -> tf.Tensor:
        return tf.gather(self.backbone.token_embedding.embeddings.value, tokens)

    def encode(self, tokens: Any, positions: Any, visible: Any, adapted: bool = False) -> tf.Tensor:
        """The decoder reads the encoder as it came. Only judging uses its adapters."""
        bart = self.backbone
        places = tf.gather(bart.encoder_position_embedding.position_embeddings.value, positions)
        states = bart.encoder_embeddings_layer_norm(self.embed(tokens) + places)
        for number, layer in enumerate(bart.encoder_transformer_layers):
            states = layer(states, attention_mask=visible)
            if adapted:
                states = self.adapters.encoder[number](states, tf.constant(_READING))
        return states

    def _decoder_inputs(self, tokens: tf.Tensor, positions: tf.Tensor) -> tf.Tensor:
        bart = self.backbone
        places = tf.gather(bart.decoder_position_embedding.position_embeddings.value, positions)
        return bart.decoder_embeddings_layer_norm(self.embed(tokens) + places)

    def _decode(self, text: Packed, jobs: Any, memory: tf.Tensor, visible: Any) -> tf.Tensor:
        states = self._decoder_inputs(text.tokens, text.positions)
        ancestors = _ancestors(text)
        for number, layer in enumerate(self.backbone.decoder_transformer_layers):
            states = layer(
                states, memory, decoder_attention_mask=ancestors, encoder_attention_mask=visible
            )
            states = self.adapters.decoder[number](states, jobs)
        return states

    def _logits(self, states: tf.Tensor, tokens: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """That of each of `tokens`, which need not be among the outputs, and those of the rest."""
        bias = self.adapters.bias
        own = tf.reduce_sum(states * self.embed(tokens), -1) + bias.rows(tokens)
        rest = project(states, self.embed(self.outputs), True) + bias.rows(self.outputs)
        return own, tf.where(tokens[..., None] == self.outputs, IMPOSSIBLE, rest)

    def _token_logs(self, text: Packed, states: tf.Tensor) -> tf.Tensor:
        """Each token's log probability, given those before it."""
        before = tf.matmul(tf.one_hot(text.parents, text.parents.shape[1]), states)
        own, rest = self._logits(before, text.tokens)
        return -tf.nn.softplus(tf.reduce_logsumexp(rest, -1) - own)

    def restore(self, sources: tf.Tensor, text: Packed, styles: tf.Tensor) -> tf.Tensor:
        """Each token's log probability. A sentence has the same places in both texts."""
        visible = _same_sentence(text) & (sources != PAD)[:, None, :]
        memory = self.encode(sources, text.positions, visible)
        return self._token_logs(text, self._decode(text, styles, memory, visible))

    def predict(self, text: Packed) -> tf.Tensor:
        """Each token's log probability with no source, as a language model gives it."""
        blank = tf.constant([[BEGIN, self.gap, END]])
        memory = self.encode(blank, tf.range(3)[None], None)
        memory = tf.repeat(memory, text.tokens.shape[0], 0)
        return self._token_logs(text, self._decode(text, tf.constant(_READING), memory, None))

    def judge(self, text: Packed) -> tuple[tf.Tensor, tf.Tensor]:
        """At each token, the log odds that its sentence has style 1, and that it is spoilt."""
        same_sentence = _same_sentence(text)
        states = self.encode(text.tokens, text.positions, same_sentence, adapted=True)
        features = tf.nn.gelu(self.adapters.features(_normalised(tf.cast(states, tf.float32))))
        style, fault = tf.unstack(self.adapters.heads(features)[:, None], axis=-1)
        shares = tf.cast(same_sentence, tf.float32)
        shares /= tf.reduce_sum(shares, -1, keepdims=True)
        # A style is spread over the sentence, but one fault is enough to spoil it.
        spoilt = tf.reduce_logsumexp(tf.where(same_sentence, fault, IMPOSSIBLE), -1)
        return tf.reduce_sum(shares * style, -1), spoilt + _ODDS_OF_A_FAULT

    def empty_caches(self, rows: int, width: int, length: int) -> Caches:
        """For sources of `width` tokens, and sentences of up to `length`."""
        bart = self.backbone
        heads = [bart.num_heads, bart.hidden_dim // bart.num_heads]
        own = [tf.zeros([rows, 2, length, *heads])] * bart.num_layers
        source = [tf.zeros([rows, 2, width, *heads])] * bart.num_layers
        return Caches(own, source)

    def write(
        self,
        last: tf.Tensor,
        time: Any,
        style: tf.Tensor,
        memory: tf.Tensor,
        present: tf.Tensor,
        caches: Caches,
        is_first: bool,
    ) -> tuple[tf.Tensor, Caches]:
        """The state after the `last` tokens [rows]. The first step also reads the `memory`."""
        states = self._decoder_inputs(last[:, None], time)
        new = Caches([], [])
        for number, layer in enumerate(self.backbone.decoder_transformer_layers):
            states, own, source = layer(
                states,
                memory,
                encoder_padding_mask=present,
                self_attention_cache=caches.own[number],
                self_attention_cache_update_index=time,
                cross_attention_cache=caches.source[number],
                cross_attention_cache_update_index=0 if is_first else None,
            )
            states = self.adapters.decoder[number](states, style)
            new.own.append(own)
            new.source.append(source)
        return states[:, 0], new

    def next_logs(self, states: tf.Tensor, closers: tf.Tensor) -> tf.Tensor:
        """[rows, 1 + outputs]: the log probability of each row's closer, then of each output."""
        own, rest = self._logits(states, closers)
        return tf.nn.log_softmax(tf.concat([own[:, None], rest], -1))
