"""One training step of any objective, on any number of replicas."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from fm_gan_tf.nn.layers import mixed_precision
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.training.objective import Objective, Player, Staged, Tensors, Update
from fm_gan_tf.training.settings import LoopSettings


def _optimizer(player: Player) -> keras.optimizers.Optimizer:
    optimizer = keras.optimizers.Adam(
        beta_1=player.beta1,
        beta_2=player.beta2,
        epsilon=1e-8,
        weight_decay=player.weight_decay or None,
    )
    optimizer.build(list(player.weights.values()))
    return optimizer


class TrainingStep:
    """Owns the optimizers. Build it, like its objective, inside the strategy's scope."""

    def __init__(
        self,
        objective: Objective,
        strategy: tf.distribute.Strategy,
        seed: int,
        settings: LoopSettings,
    ) -> None:
        self._objective = objective
        self._strategy = strategy
        self._replicas = strategy.num_replicas_in_sync
        self._seed, self._mixed_precision = seed, settings.mixed_precision
        self._optimizers = {name: _optimizer(p) for name, p in objective.players.items()}
        # XLA cannot compile around collectives, and one replica needs none. A TPU's
        # strategy compiles the whole step by itself.
        alone = isinstance(strategy, tf.distribute.OneDeviceStrategy)
        self._on_replica: Callable[..., Tensors] = self._run_updates
        if alone and settings.jit_compile:
            self._on_replica = tf.function(self._run_updates, jit_compile=True, autograph=False)
        self.run = tf.function(self._run, autograph=False)
        self.run_several = tf.function(self._run_several, autograph=False)

    @property
    def variables(self) -> dict[str, Any]:
        """Everything that a checkpoint must hold, by name."""
        average = self._objective.average
        named = {**self._objective.state, **(average.state if average else {})}
        for name, player in self._objective.players.items():
            optimizer = self._optimizers[name]
            named[f"adam/{name}/iterations"] = optimizer.iterations
            means, squares = (
                [variable for variable in optimizer.variables if variable.name.endswith(kind)]
                for kind in ("_momentum", "_velocity")
            )
            slots = zip(means, squares, strict=True)
            for (path, weight), (mean, square) in zip(player.weights.items(), slots, strict=True):
                named |= {path: weight, f"adam/{path}/m": mean, f"adam/{path}/v": square}
        return named

    def _run(self, batches: tf.data.Iterator, step: tf.Tensor, stage: int = 0) -> Tensors:
        drawn = [next(batches) for _ in self._objective.updates]
        # A TPU's strategy turns every argument into a tensor, and `stage` must stay a number.
        logs = self._strategy.run(lambda *args: self._on_replica(*args, stage), (drawn, step))
        return {tag: self._strategy.reduce("MEAN", value, None) for tag, value in logs.items()}

    def _run_several(
        self, batches: tf.data.Iterator, first: tf.Tensor, end: tf.Tensor, stage: int
    ) -> Tensors:
        """Steps from `first` up to `end` with no return to the host. The logs are the last's."""
        logs = self.run.get_concrete_function(batches, first, stage).structured_outputs
        blank = {tag: tf.zeros(value.shape, value.dtype) for tag, value in logs.items()}
        return tf.while_loop(
            lambda step, _: step < end,
            lambda step, _: (step + 1, self.run(batches, step, stage)),
            (first, blank),
            parallel_iterations=1,
        )[1]

    def _run_updates(self, batches: list[Any], step: tf.Tensor, stage: int) -> Tensors:
        """`stage` is the step at which the current stage began."""
        updates = self._objective.later_stages.get(stage, self._objective.updates)
        logs: Tensors = {}
        for number, update in enumerate(updates):
            draw = step * len(batches) + number
            with mixed_precision(self._mixed_precision):  # Keras keeps it for each thread
                gradients, update_logs = self._gradients(update, batches[number], draw)
            logs |= update_logs
            for name, player_gradients in gradients.items():
                logs |= self._apply(name, player_gradients, step)
        if self._objective.average:
            self._objective.average.update(step)
        return logs

    def _gradients(
        self, update: Update | Staged, batch: Any, draw: tf.Tensor
    ) -> tuple[dict[str, list[tf.Tensor]], Tensors]:
        """Each moving player's gradient for the global `batch`. Runs in a replica's context."""
        context = tf.distribute.get_replica_context()
        rng = Rng(self._seed, draw)
        if self._replicas > 1:
            rng = Rng(self._seed, draw, context.replica_id_in_sync_group, self._replicas)
            batch = tf.nest.map_structure(lambda rows: _own_rows(rows, rng), batch)
        if isinstance(update, Staged):
            batch = update.draw(batch, rng)
            update = update.update
        with tf.GradientTape(persistent=True) as tape:
            losses, logs = update(batch, rng)
        terms: dict[str, dict[str, list[tf.Tensor]]] = {}
        sharing: dict[int, list[str]] = {}  # one backward pass serves all who have the same loss
        for tag, loss in losses.items():
            sharing.setdefault(id(loss), []).append(tag)
        for tags in sharing.values():
            players = {tag: self._objective.players[tag.split("/")[0]] for tag in tags}
            weights = {tag: [w.value for w in p.weights.values()] for tag, p in players.items()}
            found = tape.gradient(losses[tags[0]], weights)
            logs = logs | {f"loss/{tags[0]}": losses[tags[0]]}
            for tag in tags:
                # Dense, because Adam oversteps on an id that repeats in a sparse gradient.
                local = [
                    tf.zeros_like(weight) if each is None else tf.convert_to_tensor(each)
                    for weight, each in zip(weights[tag], found[tag], strict=True)
                ]
                whole = context.all_reduce("MEAN", local) if self._replicas > 1 else local
                terms.setdefault(tag.split("/")[0], {})[tag] = whole
        gradients = {}
        for name, parts in terms.items():
            gradients[name] = [tf.add_n(each) for each in zip(*parts.values(), strict=True)]
            logs = logs | _shares(parts)
        return gradients, logs

    def _apply(self, name: str, gradients: list[tf.Tensor], step: tf.Tensor) -> Tensors:
        player, optimizer = self._objective.players[name], self._optimizers[name]
        norm = tf.linalg.global_norm(gradients)
        if player.clip_norm:
            gradients, _ = tf.clip_by_global_norm(gradients, player.clip_norm, norm)
        if self._replicas > 1:  # Keras sums over replicas once more
            gradients = [gradient / self._replicas for gradient in gradients]
        rate = tf.cast(player.learning_rate(tf.cast(step, tf.float32)), tf.float32)
        optimizer.learning_rate = rate
        optimizer.apply(gradients, list(player.weights.values()))
        return {f"gradient_norm/{name}": norm, f"learning_rate/{name}": rate}


def _shares(terms: dict[str, list[tf.Tensor]]) -> Tensors:
    """The norm of each term's gradient, over the sum of those norms."""
    if len(terms) == 1:
        return {}
    norms = {tag: tf.linalg.global_norm(gradients) for tag, gradients in terms.items()}
    total = tf.add_n(list(norms.values()))
    return {f"gradient_share/{tag}": tf.math.divide_no_nan(x, total) for tag, x in norms.items()}


def _own_rows(rows: tf.Tensor, rng: Rng) -> tf.Tensor:
    return tf.stack(tf.split(rows, rng.replicas))[rng.replica]
