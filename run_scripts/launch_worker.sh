#!/usr/bin/env bash
# Starts one worker of a job. Run it on every host, with the same list and flags.
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"
if [[ $# -lt 3 || ! "$1" =~ ^(0|[1-9][0-9]*)$ ]]; then
  echo "Usage: $0 INDEX HOST:PORT,HOST:PORT... FLAGS..." >&2
  exit 2
fi
install requirements.txt
install_for_method "$@"
install_for_gpu "$@"
export TF_CONFIG="{\"cluster\": {\"worker\": [\"${2//,/\", \"}\"]}, \"task\": {\"type\": \"worker\", \"index\": $1}}"
exec "$VENV/bin/python" -m fm_gan_tf.main --distribution_strategy=multi_worker "${@:3}"
