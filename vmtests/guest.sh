#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guest.sh LOG TEST...: runs inside the virtual machine.
set -uo pipefail
cd "$(dirname "$0")/.." || exit 1
exec >"$1" 2>&1
export FABPROBE_RESULTS=${1%/*}
shift

export PATH=/usr/bin:/usr/sbin:/bin:/sbin
# Emulation is some 50 times slower than the real thing.
export FABPROBE_JOBS=1 FABPROBE_PATIENCE=6 FABPROBE_TEST_TIMEOUT=1800
echo "# Linux $(uname -r)"
# The cross-built test programs use the libraries that they were linked against.
[[ $(uname -m) != aarch64 ]] || export LD_LIBRARY_PATH=$PWD/build/sysroot/usr/lib/aarch64-linux-gnu
modprobe -a veth sch_tbf sch_ingress sch_netem cls_bpf 8021q
modprobe bonding max_bonds=0
selftests/run.sh "$@"
