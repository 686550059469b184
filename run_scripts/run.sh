#!/usr/bin/env bash
# Installs what is missing, then runs the program with the given flags.
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"
install requirements.txt
install_for_method "$@"
install_for_gpu "$@"
exec "$VENV/bin/python" -m fm_gan_tf.main "$@"
