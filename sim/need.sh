#!/bin/sh
# Usage: need.sh COMMAND...
# Makes sure that each command exists. On Debian and Ubuntu it installs the missing ones, saying so
# first; elsewhere it names them. It refuses a Verilator or an MPICH that would fail later on.
set -eu

have() { command -v "$1" >/dev/null 2>&1; }

# Takes where it is from, and its version.
check_verilator() {
    case $2 in
    [0-4].*)
        echo "matchwire needs Verilator 5.006 or later, but $1 is $2. Ubuntu has one only from" \
            "24.04 on. Put another first on PATH: take \`verilator\` from conda-forge, or build it" \
            "as https://verilator.org/guide/latest/install.html says." >&2
        exit 1 ;;
    esac
}

check_mpich() {
    folder=$(mktemp -d)
    trap 'rm -rf "$folder"' EXIT
    cat >"$folder/size.c" <<'END'
#include <mpi.h>
#include <stdio.h>
int main(void) {
    int size;
    MPI_Init(NULL, NULL);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    printf("size %d\n", size);
    return MPI_Finalize();
}
END
    mpicc.mpich -o "$folder/size" "$folder/size.c"
    mpiexec.mpich -n 2 "$folder/size" </dev/null | grep 'size 2' >/dev/null && return
    echo "The tests need a working MPICH, but \`mpiexec.mpich -n 2\` does not start a job of 2 ranks." \
        "Ubuntu 24.04's 4.2.0-5build3 makes every process rank 0. There, install the packages" \
        "libmpich12 and mpich from https://launchpad.net/ubuntu/+source/mpich/4.2.0-5.1." \
        "\`make demo\` and matchwire itself need no MPICH." >&2
    exit 1
}

install() {
    as_root=
    [ "$(id -u)" = 0 ] || as_root=sudo
    if ! have apt-get || ! have "${as_root:-env}"; then
        echo "Please install these (by their names in Debian), then try again: $*" >&2
        exit 1
    fi
    echo "Installing with ${as_root:+sudo }apt-get: $*" >&2
    $as_root apt-get update -qq || echo "Some package lists are out of date; trying anyway." >&2
    case " $* " in
    *" verilator "*)
        check_verilator "this system's package" \
            "$(LC_ALL=C apt-cache policy verilator | sed -n 's/^ *Candidate: //p')" ;;
    esac
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

packages=
for tool; do
    case $tool in
    cargo)
        have cargo || { echo "matchwire needs Rust: see https://rustup.rs" >&2; exit 1; }
        continue ;;
    cargo-fmt | cargo-clippy)
        if ! cargo "${tool#cargo-}" --version >/dev/null 2>&1; then
            echo "Installing rustfmt and clippy with rustup." >&2
            rustup component add rustfmt clippy
        fi
        continue ;;
    python3-venv) # Debian ships Python without it.
        python3 -c 'import ensurepip' 2>/dev/null || packages="$packages $tool"
        continue ;;
    libpython3) # cocotb loads Python into the simulator.
        python3 -c 'import ctypes, sysconfig as s
ctypes.CDLL(s.get_config_var("LIBDIR") + "/" + s.get_config_var("INSTSONAME"))' 2>/dev/null ||
            packages="$packages libpython3-dev"
        continue ;;
    osu018) # A library of standard cells.
        [ -d /usr/share/qflow/tech/osu018 ] || packages="$packages qflow-tech-osu018"
        continue ;;
    riscv64-unknown-elf-gcc) package=gcc-riscv64-unknown-elf ;;
    ovs-vswitchd) package=openvswitch-switch ;;
    sta) package=opensta ;;
    cc | c++) package=build-essential ;;
    ip) package=iproute2 ;;
    NPmpich2) package=netpipe-mpich2 ;;
    mpicc.mpich) package="mpich libmpich-dev" ;;
    mpicc.openmpi) package="openmpi-bin libopenmpi-dev" ;;
    *) package=$tool ;;
    esac
    have "$tool" || packages="$packages $package"
done
# shellcheck disable=SC2086 # One word per package.
[ -z "$packages" ] || install $packages

for tool; do
    case $tool in
    verilator) check_verilator "$(command -v verilator)" "$(verilator --version | cut -d ' ' -f 2)" ;;
    mpicc.mpich) check_mpich ;;
    esac
done
