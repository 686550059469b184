#!/usr/bin/env bash
# Trains on every GPU of this machine, and fails if there is none. Arguments are the program's flags.
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"
install requirements.txt requirements-cuda.txt
install_for_method "$@"
exec "$VENV/bin/python" -m fm_gan_tf.main --distribution_strategy=mirrored "$@"
