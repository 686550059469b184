"""The program: `python -m fm_gan_tf.main --help`."""

import gc
import sys

from fm_gan_tf.cli.program import main

if __name__ == "__main__":
    gc.set_threshold(50_000, 20, 20)  # Tracing a step makes millions of objects that all stay.
    sys.exit(main(sys.argv[1:]))
