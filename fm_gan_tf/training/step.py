"""One training step of any objective, on any number of replicas."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from fm_gan_tf.nn.layers import mixed_precision
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Drawn, Objective, Player, Tensors, Update
from fm_gan_tf.training.strategy import is_tpu
from fm_gan_tf.training.workers import has_peers

Gradients = dict[str, list[tf.Tensor]]  # For each player or term, one for each of its weights.


class TrainingStep:
    """Owns the optimizers. Build it, like its objective, inside the strategy's scope."""

    def __init__(
        self,
        objective: Objective,
        strategy: tf.distribute.Strategy,
        train_steps: int,
        seed: int,
        jit_compile: bool,
        in_bfloat16: bool,
    ) -> None:
        self._objective = objective
        self._strategy = strategy
        self._replicas = strategy.num_replicas_in_sync
        self._train_steps = train_steps
        self._seed = seed
        self._in_bfloat16 = in_bfloat16
        self._optimizers = {name: _adam(player) for name, player in objective.players.items()}
        self._on_replica: Callable[..., Tensors] = self._run_updates
        # XLA cannot compile around collectives, and one replica needs none. A TPU's strategy
        # compiles the whole step by itself.
        is_alone = self._replicas == 1 and not is_tpu(strategy) and not has_peers(strategy)
        if jit_compile and is_alone:
            self._on_replica = tf.function(self._run_updates, jit_compile=True, autograph=False)
        self.run = tf.function(self._run, autograph=False)
        self.run_several = tf.function(self._run_several, autograph=False)

    @property
    def variables(self) -> dict[str, Any]:
        """Everything that a checkpoint must hold, by name."""
        named = dict(self._objective.state)
        if self._objective.average:
            named |= self._objective.average.state
        for name, player in self._objective.players.items():
            optimizer = self._optimizers[name]
            named[f"adam/{name}/iterations"] = optimizer.iterations
            means = [slot for slot in optimizer.variables if slot.name.endswith("_momentum")]
            squares = [slot for slot in optimizer.variables if slot.name.endswith("_velocity")]
            for path, mean, square in zip(player.weights, means, squares, strict=True):
                named[path] = player.weights[path]
                named[f"adam/{path}/m"] = mean
                named[f"adam/{path}/v"] = square
        return named

    def _run(
        self, batches: tf.data.Iterator, step: tf.Tensor, time_used: tf.Tensor, phase: int
    ) -> Tensors:
        """`phase` is 0, or a key of the objective's `later_phases`."""

        # A TPU's strategy turns every argument into a tensor, and `phase` must stay a number.
        def on_replica(*tensors: Any) -> Tensors:
            return self._on_replica(*tensors, phase)

        drawn = [next(batches) for _ in self._objective.updates]
        logs = self._strategy.run(on_replica, (drawn, step, time_used))
        return {tag: self._strategy.reduce("MEAN", value, None) for tag, value in logs.items()}

    def _run_several(
        self,
        batches: tf.data.Iterator,
        first: tf.Tensor,
        end: tf.Tensor,
        time_used: tf.Tensor,
        phase: int,
    ) -> Tensors:
        """Steps from `first` up to `end` with no return to the host. The logs are the last's."""
        traced = self.run.get_concrete_function(batches, first, time_used, phase)
        blank = {tag: tf.zeros(x.shape, x.dtype) for tag, x in traced.structured_outputs.items()}
        _, logs = tf.while_loop(
            lambda step, _: step < end,
            lambda step, _: (step + 1, self.run(batches, step, time_used, phase)),
            (first, blank),
            parallel_iterations=1,
        )
        return logs

    def _run_updates(
        self, batches: list[Any], step: tf.Tensor, time_used: tf.Tensor, phase: int
    ) -> Tensors:
        clock = Clock(step, self._train_steps, time_used)
        updates = self._objective.later_phases.get(phase, self._objective.updates)
        logs: Tensors = {}
        for number, update in enumerate(updates):
            rng = self._rng(step * len(updates) + number)
            with mixed_precision(self._in_bfloat16):  # Keras keeps its policy for each thread.
                terms, update_logs = self._gradients(update, batches[number], rng, clock)
            logs |= update_logs
            for name, own_terms in _by_player(terms).items():
                gradients = [tf.add_n(each) for each in zip(*own_terms.values(), strict=True)]
                logs |= _shares(own_terms)
                logs |= self._apply(name, gradients, clock)
        if self._objective.average:
            self._objective.average.update(step)
        return logs

    def _rng(self, draw: tf.Tensor) -> Rng:
        if self._replicas == 1:
            return Rng(self._seed, draw)
        replica = tf.distribute.get_replica_context().replica_id_in_sync_group
        return Rng(self._seed, draw, replica, self._replicas)

    def _gradients(
        self, update: Update | Drawn, batch: Any, rng: Rng, clock: Clock
    ) -> tuple[Gradients, Tensors]:
        """The gradient of each term of the loss, for the global `batch`."""
        if self._replicas > 1:
            batch = tf.nest.map_structure(lambda rows: _own_rows(rows, rng), batch)
        if isinstance(update, Drawn):
            batch = update.draw(batch, rng)
            update = update.update
        with tf.GradientTape(persistent=True) as tape:
            losses, logs = update(batch, rng, clock)
        logs = dict(logs)
        # One backward pass serves all the players who have the very same loss.
        sharing: dict[int, list[str]] = {}
        for tag, loss in losses.items():
            sharing.setdefault(id(loss), []).append(tag)
        terms: Gradients = {}
        for tags in sharing.values():
            loss = losses[tags[0]]
            logs[f"loss/{tags[0]}"] = loss
            weights = {tag: self._weights_of(tag) for tag in tags}
            found = tape.gradient(loss, weights)
            for tag in tags:
                terms[tag] = self._over_replicas(found[tag], weights[tag])
        return terms, logs

    def _weights_of(self, tag: str) -> list[tf.Variable]:
        name = _player_of(tag)
        if name not in self._objective.players:
            raise ValueError(f"An update returned the loss {tag!r}, but no player is {name!r}.")
        return [weight.value for weight in self._objective.players[name].weights.values()]

    def _over_replicas(self, gradients: list[Any], weights: list[tf.Variable]) -> list[tf.Tensor]:
        """Dense, because Adam oversteps on an id that repeats in a sparse gradient."""
        dense = []
        for gradient, weight in zip(gradients, weights, strict=True):
            if gradient is None:
                dense.append(tf.zeros_like(weight))
            else:
                dense.append(tf.convert_to_tensor(gradient))
        if self._replicas == 1:
            return dense
        return tf.distribute.get_replica_context().all_reduce("MEAN", dense)

    def _apply(self, name: str, gradients: list[tf.Tensor], clock: Clock) -> Tensors:
        player = self._objective.players[name]
        norm = tf.linalg.global_norm(gradients)
        if player.clip_norm:
            gradients, _ = tf.clip_by_global_norm(gradients, player.clip_norm, norm)
        if self._replicas > 1:  # Keras sums over the replicas once more.
            gradients = [gradient / self._replicas for gradient in gradients]
        rate = player.rate_at(clock)
        optimizer = self._optimizers[name]
        optimizer.learning_rate = rate
        optimizer.apply(gradients, list(player.weights.values()))
        return {f"gradient_norm/{name}": norm, f"learning_rate/{name}": rate}


def _adam(player: Player) -> keras.optimizers.Optimizer:
    optimizer = keras.optimizers.Adam(
        beta_1=player.beta1,
        beta_2=player.beta2,
        epsilon=1e-8,
        weight_decay=player.weight_decay or None,
    )
    optimizer.build(list(player.weights.values()))
    return optimizer


def _player_of(tag: str) -> str:
    return tag.split("/")[0]


def _by_player(terms: Gradients) -> dict[str, Gradients]:
    grouped: dict[str, Gradients] = {}
    for tag, gradients in terms.items():
        grouped.setdefault(_player_of(tag), {})[tag] = gradients
    return grouped


def _shares(terms: Gradients) -> Tensors:
    """The norm of each term's gradient, over the sum of those norms."""
    if len(terms) == 1:
        return {}
    norms = {tag: tf.linalg.global_norm(gradients) for tag, gradients in terms.items()}
    total = tf.add_n(list(norms.values()))
    return {f"gradient_share/{tag}": tf.math.divide_no_nan(x, total) for tag, x in norms.items()}


def _own_rows(rows: tf.Tensor, rng: Rng) -> tf.Tensor:
    return tf.stack(tf.split(rows, rng.replicas))[rng.replica]
