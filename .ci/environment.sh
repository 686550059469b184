# Sourced by the jobs beside it: a fresh environment, with the versions in constraints.txt.
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export VENV="$(mktemp -d)"
trap 'rm -rf "$VENV"' EXIT
export PIP_CONSTRAINT="$PWD/constraints.txt${PIP_CONSTRAINT:+ $PIP_CONSTRAINT}"
source run_scripts/environment.sh
install requirements.txt requirements-dev.txt requirements-pretrained.txt

if [[ -d ../shared/data ]]; then
  export FM_GAN_TEST_DATA="$(cd ../shared/data && pwd)"
fi
