# shellcheck shell=bash
# packages.sh - sourced by the commands that build, to get what they need.

project_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

debian_release() {
    # shellcheck disable=SC1091
    (. /etc/os-release 2>/dev/null && echo "${ID:-}-${VERSION_ID:-}")
}

# Prints the Debian packages of one group.
packages_of() {
    local boost=libboost-dev runtime=libclang-rt-dev
    local server=postgresql server_headers=postgresql-server-dev-all
    if [ "$(debian_release)" = debian-12 ]; then
        boost=libboost1.81-dev
        server=postgresql-15 server_headers=postgresql-server-dev-15
        runtime=libclang-rt-14-dev
    fi
    case $1 in
    build) echo gcc libc6-dev cmake make python3 ;;
    bench) echo "$(packages_of build)" g++ libzstd-dev libbenchmark-dev \
        python3-matplotlib ;;
    boost) echo "$boost" ;;
    peers) echo libhts-dev ;;
    tests) echo "$(packages_of bench)" libcmocka-dev pkg-config git zstd ;;
    postgres_headers) echo "$(packages_of build)" "$server_headers" ;;
    postgres) echo "$(packages_of postgres_headers)" "$server" ;;
    server) echo gcc libc6-dev make bison flex perl bzip2 python3 ;;
    wired) echo "$(packages_of server)" g++ git ;;
    clang) echo clang "$runtime" ;;
    lint) echo clang clang-format clang-tidy shellcheck flake8 mypy ;;
    aarch64 | i686 | s390x)
        local architecture=${1/aarch64/arm64}
        echo "gcc-$1-linux-gnu" "libc6-dev-${architecture/i686/i386}-cross" \
            qemu-user ;;
    abi) echo abigail-tools ;;
    mingw) echo gcc-mingw-w64-x86-64 ;;
    *) echo "$1" ;;
    esac
}

missing_packages() {
    local group package
    for group; do
        for package in $(packages_of "$group"); do
            dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null |
                grep -qx installed || echo "$package"
        done
    done | sort -u
}

# Installs what the groups lack, never at the price of removing a package.
install_groups() {
    local missing as_root=()
    mapfile -t missing < <(missing_packages "$@")
    [ ${#missing[@]} -eq 0 ] && return
    echo "Missing packages: ${missing[*]}"
    if [ "$(id -u)" -ne 0 ]; then
        if ! command -v sudo >/dev/null; then
            echo "As root, run: apt-get install ${missing[*]}" >&2
            return 1
        fi
        as_root=(sudo)
    fi
    echo "Installing them with apt-get."
    # One unreachable source need not stop an install from the others.
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
        --no-install-recommends --no-remove "${missing[@]}" >/dev/null
}

# Debian 12's matplotlib depends on Boost 1.74, which 1.81 would displace. So
# the headers are unpacked under build/, and CMake is told to look there.
unpack_boost() {
    local folder=$project_root/build/boost package
    package=$(packages_of boost)
    if [ ! -d "$folder/usr" ]; then
        echo "Unpacking $package into $folder"
        rm -rf "$folder"
        mkdir -p "$folder"
        local options=(-qq -o "APT::Sandbox::User=$(id -un)")
        (cd "$folder" && apt-get "${options[@]}" download "$package" &&
            dpkg-deb -x ./*.deb partial && mv partial/usr usr) || return
    fi
    export CMAKE_PREFIX_PATH=$folder/usr${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
}

install_peers() {
    install_groups peers ||
        echo "Going on without some optional peers." >&2
    if [ "$(debian_release)" = debian-12 ] && [ -n "$(missing_packages boost)" ]; then
        unpack_boost
    else
        install_groups boost
    fi || echo "Going on without the optional Boost peers." >&2
}

name_groups() {
    local group
    echo "This is not Debian, so nothing is installed for you. If a step fails,"
    echo "install your system's equivalents of:"
    for group; do
        echo "  $(packages_of "$group")"
    done
}

# Usage: require_packages GROUP...    Also sets PYTHON.
# The bench and tests groups bring the peers too, but can do without them.
require_packages() {
    local optional=()
    case " $* " in *" bench "* | *" tests "*) optional=(boost peers) ;; esac

    if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
        name_groups "$@" ${optional[@]+"${optional[@]}"}
        export PYTHON=${PYTHON:-python3}
        return
    fi
    if ! install_groups "$@"; then
        echo "Could not install the missing packages." >&2
        exit 1
    fi
    [ ${#optional[@]} -eq 0 ] || install_peers
    # Debian's python3-* packages are not visible to another Python on PATH.
    export PYTHON=${PYTHON:-/usr/bin/python3}
}

core_count() {
    getconf _NPROCESSORS_ONLN
}
