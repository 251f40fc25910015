# shellcheck shell=bash
# Sourced by every stage.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
root=$PWD
export CI=true CMAKE_GENERATOR=Ninja PIP_DISABLE_PIP_VERSION_CHECK=1
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
export CMAKE_BUILD_PARALLEL_LEVEL=$jobs CTEST_PARALLEL_LEVEL=$jobs
# Stages that use the same flags share their objects.
export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1

# A folder outside the checkout, for as long as the stage runs.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "$*" >&2
  exit 1
}

# Enters the environment that scripts/test makes, with CMake and the C++ dependencies.
use_build_tools() {
  # shellcheck source=scripts/environment.sh
  source scripts/environment.sh
}

# build PRESET [CMAKE_OPTION...]
build() {
  cmake --preset "$@" -DABREAST_WERROR=ON --log-level=WARNING
  cmake --build --preset "$1" -- --quiet
}
