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

# configure_clang NAME OPTIONS... is the build with the sanitizers and the fuzzers, whose commands
# clang-tidy reads too.
configure_clang() {
    local flags='-gline-tables-only -fno-sanitize-recover=all -fsanitize=fuzzer-no-link'
    CC=clang-19 CXX=clang++-19 configure "$1" -Dauto_features=enabled -Dfuzz=true \
        -Db_sanitize=address,undefined -Db_lundef=false -Dc_args="$flags" -Dcpp_args="$flags" "${@:2}"
}

# start_wine NAME gives the step a Windows of its own, until it exits.
start_wine() {
    export WINEPREFIX=$work/wine-$1 WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
    mkdir -p "$WINEPREFIX"
    trap 'wineserver --kill || true' EXIT
    wineboot --init
}

# build_cmocka MACHINE DIR FLAGS... leaves cmocka.pc and its library in DIR. cmocka is one file, and
# its own build would spend longer on probing than on compiling.
build_cmocka() {
    [ ! -f "$2/cmocka.pc" ] || return 0
    local cc ar
    cc=$(sed -n "s/^c = '\(.*\)'/\1/p" ".ci/machines/$1.ini")
    ar=$(sed -n "s/^ar = '\(.*\)'/\1/p" ".ci/machines/$1.ini")
    mkdir -p "$2"
    "$cc" -c -w -fPIC -DHAVE_{INTTYPES_H,MALLOC_H,SIGNAL_H,STRINGS_H,SNPRINTF,VSNPRINTF} "${@:3}" \
        -I"$deps/cmocka/include" "$deps/cmocka/src/cmocka.c" -o "$2/cmocka.o"
    "$ar" rcs "$2/libcmocka.a" "$2/cmocka.o"
    cat >"$2/cmocka.pc" <<PC
Name: cmocka
Description: cmocka for $1
Version: 1.1.5
Cflags: ${*:3} -isystem "$deps/cmocka/include"
Libs: -L"$2" -lcmocka
PC
}
