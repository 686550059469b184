#!/usr/bin/env bash
# Trains on the TPU of this TPU VM. Arguments are the program's flags.
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"
install requirements.txt requirements-tpu.txt
if [[ ! -e "$VENV/tpu-unpacked" ]]; then
  "$VENV/bin/pip" install --quiet --force-reinstall --no-deps 'tensorflow-tpu==2.20.*' >&2
  touch "$VENV/tpu-unpacked"
fi
exec "$VENV/bin/python" -m fm_gan_tf.main --distribution_strategy=tpu "$@"
