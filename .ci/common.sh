# shellcheck shell=bash
# Sourced by every step. A step can be run alone, from anywhere, once .ci/install has run.
set -euo pipefail
cd "$(dirname -- "${BASH_SOURCE[0]}")/.."

deps=$PWD/.deps
work=$PWD/build-ci
export PKG_CONFIG_PATH=$deps/conda/lib/pkgconfig:$deps/conda/share/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}

# configure NAME OPTIONS... sets up $work/NAME, unless it is there, and leaves its path in $build.
# The default is the quickest build that has every assertion and fails on a warning.
configure() {
    build=$work/$1
    shift
    [ -f "$build/build.ninja" ] ||
        meson setup "$build" -Dwerror=true -Ddefault_library=shared -Doptimization=0 -Ddebug=false \
            -Dtests=enabled "$@"
}

# Builds and runs the tests of $build that the arguments select.
run_tests() {
    meson test -C "$build" --print-errorlogs --timeout-multiplier 4 "$@"
}

# configure_clang NAME is the build with the sanitizers and the fuzzers, whose commands clang-tidy reads too.
configure_clang() {
    local flags='-gline-tables-only -fno-sanitize-recover=all -fsanitize=fuzzer-no-link'
    CC=clang-19 CXX=clang++-19 configure "$1" -Dauto_features=enabled -Dfuzz=true \
        -Db_sanitize=address,undefined -Db_lundef=false -Dc_args="$flags" -Dcpp_args="$flags"
}
