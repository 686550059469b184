"""Chooses the devices that train."""

import contextlib
import functools
import os

import tensorflow as tf

from fm_gan_tf.messages import UserError, note
from fm_gan_tf.training import workers
from fm_gan_tf.training.settings import DeviceSettings


def make_strategy(settings: DeviceSettings, batch_size: int) -> tf.distribute.Strategy:
    """Call it before TensorFlow runs anything: devices cannot be set up later."""
    kind = settings.distribution_strategy
    if kind == "auto" and settings.tpu:
        kind = "tpu"
    elif kind == "auto" and os.environ.get("TF_CONFIG"):
        kind = "multi_worker"
    if kind == "tpu":
        if settings.num_gpus or settings.num_cpu_replicas > 1:
            raise UserError("A TPU takes neither --num_gpus nor --num_cpu_replicas.")
        strategy = _on_tpu(settings.tpu or "local")
        _check_divides(batch_size, strategy.num_replicas_in_sync)
        return strategy
    if settings.tpu:
        raise UserError(f"--tpu has no effect with --distribution_strategy={kind}.")
    gpus = _count_gpus(settings)
    if kind == "one_device":
        if max(settings.num_gpus or 0, settings.num_cpu_replicas) > 1:
            raise UserError("--distribution_strategy=one_device cannot use several devices.")
        gpus = min(gpus, 1)
    _claim_gpus(gpus)
    if kind == "multi_worker":
        if settings.num_cpu_replicas > 1:
            raise UserError("A worker has one CPU replica. Start more workers for more.")
        _check_divides(batch_size, workers.count_workers() * max(gpus, 1))
        return _on_workers()
    devices = [f"/gpu:{i}" for i in range(gpus)] or _cpu_replicas(settings.num_cpu_replicas)
    if kind == "mirrored" and not gpus and len(devices) == 1:
        raise UserError(
            "--distribution_strategy=mirrored finds no GPU. --num_cpu_replicas=2 mirrors on CPUs."
        )
    _check_divides(batch_size, len(devices))
    if len(devices) > 1:
        return _mirrored(tuple(devices))
    return tf.distribute.OneDeviceStrategy(devices[0])


def describe_devices(strategy: tf.distribute.Strategy | None) -> str:
    """With no strategy, TensorFlow computes on its first GPU if it has one."""
    gpus = tf.config.get_visible_devices("GPU")
    if strategy:
        names = strategy.extended.worker_devices
    else:
        names = ["/GPU:0" if gpus else "/CPU:0"]
    labels = []
    for device in map(tf.DeviceSpec.from_string, names):
        label = f"{device.device_type}:{device.device_index}"
        if device.device_type == "GPU":
            details = tf.config.experimental.get_device_details(gpus[device.device_index])
            label += f" ({details.get('device_name', 'unnamed')})"
        labels.append(label)
    if strategy and workers.has_peers(strategy):
        labels.append(f"of {strategy.num_replicas_in_sync} on all workers")
    return f"Devices: {', '.join(labels)}"


def is_tpu(strategy: tf.distribute.Strategy) -> bool:
    return isinstance(strategy, tf.distribute.TPUStrategy)


def _check_divides(batch_size: int, replicas: int) -> None:
    if batch_size % replicas:
        raise UserError(f"--batch_size={batch_size} does not divide among {replicas} replicas.")


def _count_gpus(settings: DeviceSettings) -> int:
    present = len(tf.config.get_visible_devices("GPU"))
    if (settings.num_gpus or 0) > present:
        raise UserError(f"--num_gpus={settings.num_gpus}, but TensorFlow finds {present} GPUs.")
    if settings.num_cpu_replicas > 1:
        if settings.num_gpus:
            raise UserError("Give --num_gpus or --num_cpu_replicas, not both.")
        return 0
    return present if settings.num_gpus is None else settings.num_gpus


def _claim_gpus(count: int) -> None:
    """Left alone, TensorFlow takes all the memory of every GPU, used or not."""
    used = tf.config.get_visible_devices("GPU")[:count]
    with contextlib.suppress(RuntimeError):  # An earlier run in this process has set them up.
        tf.config.set_visible_devices(used, "GPU")
        for gpu in used:
            tf.config.experimental.set_memory_growth(gpu, True)


def _cpu_replicas(count: int) -> list[str]:
    cpu = tf.config.list_physical_devices("CPU")[0]
    if len(tf.config.get_logical_device_configuration(cpu) or [cpu]) < count:
        tf.config.set_logical_device_configuration(
            cpu, [tf.config.LogicalDeviceConfiguration()] * count
        )
    return [f"/cpu:{i}" for i in range(count)]


@functools.cache
def _mirrored(devices: tuple[str, ...]) -> tf.distribute.Strategy:
    """One for each process: a second would reuse the keys of the first one's collectives."""
    return tf.distribute.MirroredStrategy(list(devices))


def _on_workers() -> tf.distribute.Strategy:
    note("Waiting for the workers of TF_CONFIG.")
    try:
        return tf.distribute.MultiWorkerMirroredStrategy()
    except (tf.errors.OpError, RuntimeError) as error:
        raise UserError(f"Cannot join the workers of TF_CONFIG: {error}") from None


def _on_tpu(name: str) -> tf.distribute.Strategy:
    try:
        resolver = tf.distribute.cluster_resolver.TPUClusterResolver(tpu=name)
        tf.config.experimental_connect_to_cluster(resolver)
        tf.tpu.experimental.initialize_tpu_system(resolver)
        return tf.distribute.TPUStrategy(resolver)
    except (tf.errors.OpError, ImportError, RuntimeError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise UserError(
            f"Cannot use the TPU {name!r} ({reason}). It needs a TPU VM and the tensorflow-tpu "
            "package, which run_scripts/launch_tpu.sh installs."
        ) from None
