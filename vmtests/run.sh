#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# run.sh TEST...: boots each of $KERNELS once, side by side, and runs the tests in it.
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

# boot KERNEL FOLDER TEST...
boot() {
	local image=$1 acceleration=(--disable-kvm)
	[[ ! -d $vm/$1 ]] || image=$(echo "$vm/$1"/boot/vmlinuz-*)
	[[ -z ${KVM:-} ]] || acceleration=()
	printf '%q ' env FABPROBE_SEED="$FABPROBE_SEED" CI="${CI:-}" ONLY="${ONLY:-}" "$PWD/vmtests/guest.sh" $results/log "${@:3}" >"$2/command"
	# virtme-ng wants a terminal.
	PYTHONPATH=$vm/virtme-ng/usr/lib/python3/dist-packages PATH=$vm/virtme-ng/usr/bin:/usr/bin:/usr/sbin:$PATH SHELL=/bin/bash \
		timeout --kill-after=10 "${VM_TIMEOUT:-2400}" script -qec "$(printf '%q ' vng --run "$image" "${acceleration[@]}" --force-9p \
			--cpus $((cpus + 1)) --append "maxcpus=$cpus" --memory 2G --user root --rwdir "$results=$2" --exec "bash $results/command")" /dev/null </dev/null >"$2/console" 2>&1
}

export FABPROBE_SEED=${FABPROBE_SEED:-$((RANDOM * 32768 + RANDOM))}
read -ra kernels <<<"${KERNELS:?}"
# An emulated CPU without a real one of its own slows the whole machine down, so the spare stays offline.
cpus=${VM_CPUS:-$(($(nproc) > ${#kernels[@]} ? $(nproc) / ${#kernels[@]} : 1))}
for index in "${!kernels[@]}"; do
	rm -rf "$vm/run$index"
	mkdir -p "$vm/run$index"
	boot "${kernels[index]}" "$vm/run$index" "$@" &
	serve_freezes $! "$vm/run$index" &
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
