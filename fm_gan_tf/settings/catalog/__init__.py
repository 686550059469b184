"""Every flag's type, help and bounds. Its default is in the recipe or the group that uses it."""

from fm_gan_tf.settings.catalog import commands, decipher, generate, style_transfer, text, training
from fm_gan_tf.settings.flag import Flag

FLAGS: dict[str, Flag] = {}
for _module in (commands, text, training, decipher, generate, style_transfer):
    for _flag in _module.FLAGS:
        assert _flag.name not in FLAGS, f"--{_flag.name} is declared twice."
        FLAGS[_flag.name] = _flag
