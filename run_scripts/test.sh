#!/usr/bin/env bash
# Installs what is missing, then runs the tests. Arguments go to pytest.
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"
install requirements.txt requirements-dev.txt
cd "$ROOT"
exec "$VENV/bin/python" -m pytest --numprocesses=2 --dist=loadfile "$@"
