"""The processes of a multi_worker job: their description, and how they keep in step."""

import functools
import json
import os
import re
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from fm_gan_tf.messages import UserError

LOST_PEER = (
    tf.errors.UnavailableError,
    tf.errors.AbortedError,
    tf.errors.CancelledError,
    tf.errors.DeadlineExceededError,
    tf.errors.FailedPreconditionError,
)
_ROLES = ("chief", "worker")
_EXAMPLE = (
    '{"cluster": {"worker": ["host0:12345", "host1:12345"]}, '
    '"task": {"type": "worker", "index": 0}}'
)


def _fault(config: Any) -> str | None:
    match config:
        case {"cluster": dict(cluster), "task": {"type": str(role), "index": int(index)}}:
            pass
        case _:
            return "lacks a cluster, or a task with a type and an index"
    if not cluster.keys() <= set(_ROLES) or not all(type(x) is list for x in cluster.values()):
        return "may list only a chief and workers"
    addresses = [str(address) for listed in cluster.values() for address in listed]
    for address in addresses:
        port = re.fullmatch(r"\S+:(\d+)", address)
        if not port or not 0 < int(port[1]) < 2**16:
            return f"has the address {address!r}, which is not HOST:PORT"
    if len(set(addresses)) < len(addresses) or len(cluster.get("chief", [])) > 1:
        return "lists an address twice, or several chiefs"
    if not 0 <= index < len(cluster.get(role, [])):
        return f"has no {role} of index {index} in its cluster"
    return None


def _bad_config(fault: str) -> UserError:
    return UserError(f"TF_CONFIG {fault}. For several workers, it looks like {_EXAMPLE}")


def count_workers() -> int:
    """Of TF_CONFIG, checked here because TensorFlow hangs or trains alone on a wrong one."""
    text = os.environ.get("TF_CONFIG")
    if not text:
        raise _bad_config("is not set")
    try:
        config = json.loads(text)
    except ValueError as error:
        raise _bad_config(f"is not JSON ({error})") from None
    fault = _fault(config)
    if fault:
        raise _bad_config(fault)
    return sum(map(len, config["cluster"].values()))


def has_peers(strategy: tf.distribute.Strategy) -> bool:
    return isinstance(strategy, tf.distribute.MultiWorkerMirroredStrategy)


def is_chief(strategy: tf.distribute.Strategy | None) -> bool:
    """Whether this is the one process that evaluates and writes."""
    return strategy is None or not has_peers(strategy) or strategy.extended.should_checkpoint


@functools.cache
def _summation(strategy: tf.distribute.Strategy) -> Callable[[tf.Tensor], tf.Tensor]:
    return tf.function(lambda x: strategy.reduce("SUM", strategy.run(tf.identity, (x,)), None))


def share(strategy: tf.distribute.Strategy, *values: float) -> list[float]:
    """Each value's mean over the workers. It returns when all of them have asked."""
    if not has_peers(strategy):
        return list(values)
    try:
        totals = _summation(strategy)(tf.constant(values, tf.float64))
    except tf.errors.OpError as error:
        raise lost_worker(error) from None
    return (totals.numpy() / strategy.num_replicas_in_sync).tolist()


def wait_for_all(strategy: tf.distribute.Strategy) -> None:
    share(strategy, 0)


def lost_worker(error: tf.errors.OpError) -> UserError:
    return UserError(
        f"A worker has stopped or cannot be reached ({type(error).__name__}). Start all of them "
        "again; they resume from the last checkpoint."
    )
