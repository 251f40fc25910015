# shellcheck shell=bash
# Sourced from the top folder: makes and enters a virtual environment with what the build needs.
[ -x build/venv/bin/python ] || "${PYTHON:-python3}" -m venv build/venv
# shellcheck source=/dev/null
source build/venv/bin/activate
pip install --quiet --upgrade pip
pip install --quiet cmake ninja -r <(scripts/requirements build)
# Without micromamba, CMake takes the system's doctest, or downloads it.
if [ ! -d build/doctest/include ] && command -v micromamba > /dev/null; then
  micromamba create --quiet --yes --no-deps --prefix "$PWD/build/doctest" \
    --override-channels --channel conda-forge doctest=2.4.12 > /dev/null
fi
