#!/usr/bin/env bash
# Trains on the TPU of this TPU VM. Arguments are the program's flags.
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"
install requirements.txt requirements-tpu.txt
# KerasHub's tensorflow-text follows TensorFlow's version, which must stay the TPU's.
PIP_CONSTRAINT="$ROOT/requirements-tpu.txt ${PIP_CONSTRAINT:-}" install_for_method "$@"
if [[ ! -e "$VENV/tpu-unpacked" ]]; then
  "$VENV/bin/pip" install --quiet --force-reinstall --no-deps 'tensorflow-tpu==2.20.*' >&2
  touch "$VENV/tpu-unpacked"
fi
# From v5e on, TensorFlow reaches the TPU through libtpu as a plugin. Use the one that pip installed
# for this TensorFlow, or else the machine's.
for library in "$VENV"/lib/python*/site-packages/libtpu/libtpu.so /lib/libtpu.so; do
  if [[ -e "$library" ]]; then
    export NEXT_PLUGGABLE_DEVICE_USE_C_API="${NEXT_PLUGGABLE_DEVICE_USE_C_API-true}"
    export TF_PLUGGABLE_DEVICE_LIBRARY_PATH="${TF_PLUGGABLE_DEVICE_LIBRARY_PATH-$library}"
  fi
done
exec "$VENV/bin/python" -m fm_gan_tf.main --distribution_strategy=tpu "$@"
