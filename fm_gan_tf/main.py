"""The program: `python -m fm_gan_tf.main --help`."""

import sys

from fm_gan_tf.cli.program import main

if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
