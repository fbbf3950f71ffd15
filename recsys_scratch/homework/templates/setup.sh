#!/usr/bin/env bash
# Runs once, when Gradescope builds the image.
set -euo pipefail
root="${AUTOGRADER_ROOT:-/autograder}"

python=python3
if ! python3 -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    apt-get update
    if python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
        apt-get install -y python3-venv
    else
        apt-get install -y python3.11 python3.11-venv
        python=python3.11
    fi
fi
"$python" -m venv "$root/venv"
"$root/venv/bin/python" -m pip install --requirement "$root/source/requirements.txt"
