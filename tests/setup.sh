# shellcheck shell=bash
# What examples/run and tests/run share: finding packages, installing them, and configuring the
# build directory. All output goes to stderr.

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build-run

required_packages=(gcc meson ninja-build pkgconf)
optional_packages=(g++ libjansson-dev libenet-dev libssl-dev liblua5.4-dev lua5.4
    libluajit-5.1-dev lua-compat53-dev)

say() {
    printf '%s\n' "$*" >&2
}

die() {
    say "$@"
    exit 1
}

# Whether the machine has what a Debian package provides, however it was installed.
have() {
    local cc=${CC:-cc} cxx=${CXX:-c++}
    case $1 in
    gcc) command -v "${cc%% *}" ;;
    g++) command -v "${cxx%% *}" ;;
    meson) command -v meson ;;
    ninja-build) command -v ninja ;;
    pkgconf) command -v pkg-config ;;
    lua5.4) command -v lua5.4 || command -v lua54 || lua -v | grep 'Lua 5\.4' ;;
    libcmocka-dev) pkg-config cmocka ;;
    libenet-dev) pkg-config libenet ;;
    libssl-dev) pkg-config 'openssl >= 3' ;;
    libjansson-dev) pkg-config jansson ;;
    liblua5.4-dev) pkg-config lua5.4 || pkg-config lua-5.4 || pkg-config 'lua >= 5.4' ;;
    libluajit-5.1-dev) pkg-config 'luajit >= 2.1' ;;
    lua-compat53-dev) echo '#if !__has_include(<lua5.1/compat-5.3.h>) && !__has_include(<compat-5.3.h>)
#error
#endif' | $cc -E - ;;
    libentt-dev) pkg-config entt ;;
    love) command -v love ;;
    libsdl3-dev) pkg-config sdl3 ;;
    esac >/dev/null 2>&1
}

# Prints those of the packages that are missing, on one line.
missing() {
    local package found=
    for package; do
        have "$package" || found="$found $package"
    done
    echo "${found# }"
}

apt_install() {
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    [ "$(id -u)" = 0 ] || apt=(sudo "${apt[@]}")
    # One broken third-party source fails the update, though the packages can still be had.
    "${apt[@]}" update || true
    "${apt[@]}" install -y --no-install-recommends --no-upgrade "$@"
} </dev/null >&2

# prepare [PACKAGE...] leaves $build configured. The packages are required, as the build tools are.
prepare() {
    local required=("${required_packages[@]}" "$@") optional=("${optional_packages[@]}")
    local absent options

    read -ra absent <<<"$(missing "${required[@]}" "${optional[@]}")"
    if [ ${#absent[@]} != 0 ]; then
        say "Missing, by their Debian names: ${absent[*]}"
        if [ -f /etc/debian_version ]; then
            say "Installing them with apt-get."
            apt_install "${absent[@]}" || say "They could not be installed."
        fi
        read -ra absent <<<"$(missing "${required[@]}")"
        [ ${#absent[@]} = 0 ] || die "Install these, and run this again: ${absent[*]}"
        read -ra absent <<<"$(missing "${optional[@]}")"
        [ ${#absent[@]} = 0 ] || say "Skipping the parts that need: ${absent[*]}"
    fi
    have libsdl3-dev || say "Skipping the SDL3 adapter and the arcade example: SDL3 was not found."
    have libentt-dev || say "Skipping the towers example and the tests on EnTT: EnTT was not found."
    have love || say "Skipping the LÖVE example: love was not found."

    # Meson reads all of this once, so a change to any of it needs a new directory.
    local inputs
    inputs=$(
        missing "${optional[@]}" libcmocka-dev libsdl3-dev libentt-dev
        printf '%s\n' "$root" "${CC-}" "${CXX-}" "${PKG_CONFIG_PATH-}" "${EVENTBUS_OPTIONS-}"
    )
    if [ "$inputs" != "$(cat "$build/inputs" 2>/dev/null)" ]; then
        read -ra options <<<"${EVENTBUS_OPTIONS-}"
        rm -rf "$build"
        meson setup ${options[@]+"${options[@]}"} "$build" "$root" >&2
        printf '%s\n' "$inputs" >"$build/inputs"
    fi
}
