#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# run.sh TEST...: boots each of $KERNELS once, side by side, and runs the tests in it.
# The guest named arm64 runs $ARM64_TESTS instead.
set -uo pipefail
cd "$(dirname "$0")/.." || exit 1
vm=$PWD/build/vm
# Where the guest sees its folder, the one place that it may write to.
results=/tmp/fabprobe-results

descendants() {
	local child
	for child in $(pgrep -P "$1"); do
		echo "$child"
		descendants "$child"
	done
}

# serve_freezes PID FOLDER: while that process lives, stops its emulator whenever the guest asks.
serve_freezes() {
	local emulator
	while kill -0 "$1" 2>/dev/null; do
		if [[ -s $2/freeze ]]; then
			emulator=$(ps -o pid=,comm= -p "$(descendants "$1" | xargs)" | awk '$2 ~ /^qemu/ { print $1 }')
			kill -STOP "$emulator" && sleep "$(<"$2/freeze")" && kill -CONT "$emulator" && rm "$2/freeze"
		fi
		sleep 1
	done
}

# nic_pair MODEL HUB: QEMU's options for two NICs of that model, joined by a hub that leads nowhere else.
nic_pair() {
	local end
	for end in 1 2; do
		printf ' -netdev hubport,id=nic%s,hubid=%s' "$2$end" "$2"
		printf ' -device pcie-root-port,id=slot%s,chassis=%s' "$2$end" "$2$end"
		printf ' -device %s,netdev=nic%s,bus=slot%s,mac=02:00:00:00:0%s:0%s,romfile=' "$1" "$2$end" "$2$end" "$2" $end
	done
}

# boot KERNEL FOLDER TEST...
boot() {
	local kernel=$1 folder=$2 tests=("${@:3}") image=$1 top=$PWD prefix=$vm/root/usr/local emulator=x86_64
	local options=(--force-9p --memory 2G --cpus $((cpus + 1)) --append "maxcpus=$cpus") qemu_options
	qemu_options="-L $vm/qemu/usr/share/qemu -L $vm/qemu/usr/share/seabios$(nic_pair igb 1)$(nic_pair virtio-net-pci 2)"
	[[ ! -d $vm/$kernel ]] || image=$(echo "$vm/$kernel"/boot/vmlinuz-*)
	[[ -n ${KVM:-} && $kernel != arm64 ]] || options+=(--disable-kvm)
	if [[ $kernel == arm64 ]]; then
		# This guest has a root of its own, and runs the portable build. The default CPU has no 16 KiB pages.
		top=/tmp/fabprobe prefix=/opt/fabprobe emulator=aarch64 qemu_options+=" -cpu neoverse-n1"
		options+=(--arch arm64 --root "$vm/arm64-root" --busybox "$vm/arm64-root/usr/bin/busybox")
		options+=(--rodir "$top=$PWD" --cwd "$vm/arm64-root")
		read -ra tests <<<"${ARM64_TESTS:?}"
	fi
	printf '%q ' env FABPROBE_SEED="$FABPROBE_SEED" FABPROBE_PREFIX="$prefix" CI="${CI:-}" ONLY="${ONLY:-}" \
		"$top/vmtests/guest.sh" $results/log "${tests[@]}" >"$folder/command"
	options+=(--run "$image" --qemu "$vm/qemu/usr/bin/qemu-system-$emulator" --qemu-opts="$qemu_options")
	options+=(--rwdir "$results=$folder" --exec "bash $results/command")

	export PYTHONPATH=$vm/virtme-ng/usr/lib/python3/dist-packages PATH=$vm/virtme-ng/usr/bin:/usr/bin:/usr/sbin:$PATH
	export LD_LIBRARY_PATH=$vm/qemu/usr/lib/x86_64-linux-gnu SHELL=/bin/bash
	export QEMU_MODULE_DIR=$LD_LIBRARY_PATH/qemu
	# virtme-ng wants a terminal.
	timeout --kill-after=10 "${VM_TIMEOUT:-3600}" script -qec "$(printf '%q ' vng "${options[@]}")" /dev/null \
		</dev/null >"$folder/console" 2>&1
}

# run_guest KERNEL FOLDER TEST...
run_guest() {
	rm -rf "$2"
	mkdir -p "$2"
	boot "$@" &
	serve_freezes $! "$2"
}

export FABPROBE_SEED=${FABPROBE_SEED:-$((RANDOM * 32768 + RANDOM))}
read -ra kernels <<<"${KERNELS:?}"
# An emulated CPU without a real one of its own slows the whole machine down. So each guest's spare
# CPU stays offline, and guests take turns when there are more of them than CPUs.
cpus=${VM_CPUS:-$(($(nproc) > ${#kernels[@]} ? $(nproc) / ${#kernels[@]} : 1))}
for index in "${!kernels[@]}"; do
	((index < $(nproc))) || wait -n
	run_guest "${kernels[index]}" "$vm/run$index" "$@" &
done
wait

passed=0 failed=0 skipped=0
for index in "${!kernels[@]}"; do
	echo "# kernel ${kernels[index]}"
	log=$vm/run$index/log
	if [[ $(tail -n 1 "$log" 2>/dev/null) =~ ^([0-9]+)\ passed,\ ([0-9]+)\ failed,\ ([0-9]+)\ skipped$ ]]; then
		head -n -1 "$log"
		((passed += BASH_REMATCH[1], failed += BASH_REMATCH[2], skipped += BASH_REMATCH[3]))
	else
		cat "$log" "$vm/run$index/console"
		echo "FAIL the machine did not finish"
		((failed += 1))
	fi
done
echo "$passed passed, $failed failed, $skipped skipped"
((failed == 0))
