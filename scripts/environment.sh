# shellcheck shell=bash
# Sourced from the top folder: makes and enters a virtual environment with what the build needs.
[ -x build/venv/bin/python ] || "${PYTHON:-python3}" -m venv build/venv
# shellcheck source=/dev/null
source build/venv/bin/activate
pip install --quiet --upgrade pip
pip install --quiet cmake ninja -r <(scripts/requirements build)
