"""Chooses the devices that train."""

import functools

import tensorflow as tf

from fm_gan_tf.messages import UserError
from fm_gan_tf.training.settings import DeviceSettings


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


def make_strategy(settings: DeviceSettings, batch_size: int) -> tf.distribute.Strategy:
    """Call it before TensorFlow runs anything: logical devices cannot be made later."""
    present = len(tf.config.list_physical_devices("GPU"))
    gpus = present if settings.num_gpus is None else settings.num_gpus
    if gpus > present:
        raise UserError(f"--num_gpus={gpus}, but TensorFlow finds {present} GPUs.")
    if settings.num_gpus and settings.num_cpu_replicas > 1:
        raise UserError("Give --num_gpus or --num_cpu_replicas, not both.")
    if settings.distribution_strategy == "one_device":
        if max(settings.num_gpus or 0, settings.num_cpu_replicas) > 1:
            raise UserError("--distribution_strategy=one_device cannot use several devices.")
        gpus = min(gpus, 1)
    if gpus and settings.num_cpu_replicas == 1:
        devices = [f"/gpu:{i}" for i in range(gpus)]
    else:
        devices = _cpu_replicas(settings.num_cpu_replicas)
    if batch_size % len(devices):
        raise UserError(f"--batch_size={batch_size} does not divide among {len(devices)} replicas.")
    if len(devices) > 1 or settings.distribution_strategy == "mirrored":
        return _mirrored(tuple(devices))
    return tf.distribute.OneDeviceStrategy(devices[0])
