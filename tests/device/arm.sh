#!/usr/bin/env bash
# Runs the device's tests on an emulated Arm CPU, with JetPack 6.2's Python and the wheels that pip picks
# there, on a made-up Orin Nano that has two of its six cores offline. $1 is a cache; the rest goes to pytest.
# It needs micromamba and qemu-aarch64-static.
set -euo pipefail
cd "$(dirname "$0")/../.."
arm=$(realpath --canonicalize-missing "$1")
shift
system=$arm/aarch64-conda-linux-gnu/sysroot

# setup.cfg's markers as a Jetson evaluates them, and OpenCV as JetPack has it.
requirements() {
    sed -nE '/tegra" not in|python_version >=/d; /^install_requires/,/^$/s/^ +([^#; ]+).*/\1/p' setup.cfg
    printf '%s\n' 'opencv-python-headless==4.8.0.*' pytest pytest-timeout hypothesis httpx rosbags pymavlink
    printf '%s\n' exceptiongroup tomli # which a newer pip would take to be built in
}

# qemu looks for each path under $system first. An offline core keeps its cpufreq files, and no others.
make_up_cores() {
    local cpus=$system/sys/devices/system/cpu core
    mkdir -p "$cpus" "$system/proc"
    echo 0-5 | tee "$cpus/possible" >"$cpus/present"
    echo 0-3 >"$cpus/online"
    for core in 0 1 2 3 4 5; do
        mkdir -p "$cpus/cpu$core/cpufreq"
        echo 1510400 >"$cpus/cpu$core/cpufreq/cpuinfo_max_freq"
        echo 115200 >"$cpus/cpu$core/cpufreq/cpuinfo_min_freq"
    done
    for core in 0 1 2 3; do
        printf '%s\t: %s\n' processor "$core" Features 'fp asimd crc32 atomics fphp asimdhp asimdrdm asimddp' \
            'CPU implementer' 0x41 'CPU architecture' 8 'CPU variant' 0x0 'CPU part' 0xd42 'CPU revision' 1
        echo
    done >"$system/proc/cpuinfo"
}

emulate_commands() {
    for command in "$arm"/lib/python3.10/site-packages/bin/*; do
        sed "1c#!$arm/bin/emulated" "$command" | install /dev/stdin "$arm/bin/${command##*/}"
    done
}

if [ setup.cfg -nt "$arm/installed" ]; then
    rm -rf "$arm"
    micromamba create --quiet --yes --no-pyc --prefix "$arm" --platform linux-aarch64 --channel conda-forge \
        python=3.10 sysroot_linux-aarch64=2.34 libstdcxx
    install=("${PYTHON:-python3}" -m pip install --quiet --no-compile --upgrade --target "$arm/lib/python3.10/site-packages")
    "${install[@]}" --only-binary :all: --python-version 3.10 --requirement <(requirements) \
        --platform manylinux2014_aarch64 --platform manylinux_2_28_aarch64
    emulate_commands # now, because the next install replaces their folder
    "${install[@]}" --no-deps .
    rm -r "$arm/lib/python3.10/site-packages/owcl" # the tests use this folder's
    echo "$PWD" >"$arm/lib/python3.10/site-packages/owcl.pth"

    # Tests start Python and the commands as processes, so each of those starts the emulator.
    cat >"$arm/bin/emulated" <<END
#!/bin/sh
exec qemu-aarch64-static -cpu neoverse-n1 -L "$system" -E "LD_LIBRARY_PATH=$arm/lib" -0 "\$0" "$arm/bin/python3.10" "\$@"
END
    chmod +x "$arm/bin/emulated"
    emulate_commands
    make_up_cores
    touch "$arm/installed"
fi

OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 "$arm/bin/emulated" -m pytest -q -p no:cacheprovider \
    -m 'not desktop and not install' "$@"
