# Sourced by the other scripts: makes .venv (or $VENV) and installs the given requirement files.
set -euo pipefail
ROOT="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"
VENV="${VENV:-$ROOT/.venv}"
export PYTHONPATH="$ROOT${PYTHONPATH:+:$PYTHONPATH}"

install() {
  if [[ ! -x "$VENV/bin/pip" ]]; then
    "${PYTHON:-python3}" -c 'import sys; sys.exit(sys.version_info < (3, 11) and
      "Python 3.11 or later is needed. Set PYTHON to one.")'
    "${PYTHON:-python3}" -m venv "$VENV"
  fi
  for file in "$@"; do
    # The copy records what was installed, so that later runs need no network.
    if ! cmp -s "$ROOT/$file" "$VENV/$file"; then
      echo "Installing $file into $VENV" >&2
      "$VENV/bin/pip" install --quiet --disable-pip-version-check -r "$ROOT/$file" >&2
      cp "$ROOT/$file" "$VENV/$file"
    fi
  done
}

# Installs the pretrained extra for --method=infill, or for a run of it. Arguments are the flags.
install_for_method() {
  local flag value
  for flag in "$@"; do
    value="${flag#--*=}"
    value="${value/#\~/$HOME}"
    if [[ "$value" == infill || -d "$value/pretrained_model" ]]; then
      install requirements-pretrained.txt
    elif [[ "$flag" == --flagfile=* ]] && grep -qs -- --method=infill "$value"; then
      install requirements-pretrained.txt
    fi
  done
}

# Installs the CUDA libraries if there is an NVIDIA GPU. Arguments are the program's flags.
install_for_gpu() {
  if [[ " $* " =~ \ --num_gpus[=\ ]0\  || "${CUDA_VISIBLE_DEVICES-all}" =~ ^(-1)?$ ]]; then
    return
  fi
  if [[ "$(nvidia-smi -L 2>/dev/null)" == GPU* ]]; then
    if [[ ! -e "$VENV/requirements-cuda.txt" ]]; then
      echo "Found an NVIDIA GPU. Its libraries take several GB; --num_gpus=0 skips them." >&2
    fi
    install requirements-cuda.txt
    # PyTorch's CUDA 13 libraries unpack over two that TensorFlow needs, so those must come last.
    for torchs in "$VENV"/lib/python*/site-packages/nvidia_cudnn_cu13-*; do
      if [[ "$torchs" -nt "$VENV/cuda-unpacked" ]]; then
        "$VENV/bin/pip" install --quiet --force-reinstall --no-deps \
          nvidia-cudnn-cu12 nvidia-nccl-cu12 >&2
        touch "$VENV/cuda-unpacked"
      fi
    done
  fi
}
