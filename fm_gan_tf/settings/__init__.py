"""Settings. `catalog/` declares each flag once; a recipe or a group gives it a default."""

from fm_gan_tf.settings.catalog import FLAGS
from fm_gan_tf.settings.groups import Given, Settings, constant
from fm_gan_tf.settings.options import Options

__all__ = ["FLAGS", "Given", "Options", "Settings", "constant"]
