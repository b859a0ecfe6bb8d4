#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Sourced by scenarios that install the package. The machine is an overlay of this one, which is
# thrown away, with systemd as its first process and a lab's host as its network. It has none of
# this machine's units, and can write to no sysctl but its network's.

# Runs as the first process of new namespaces.
machine_init() {
	local folder device
	set -e
	mount -t tmpfs machine layers
	mkdir layers/{upper,work,root}
	mount -t overlay machine -o lowerdir=/,upperdir=layers/upper,workdir=layers/work layers/root
	cd layers/root
	for folder in dev run tmp root ".$TOP" etc/systemd/system {etc,lib}/systemd/system-generators lib/systemd/system; do
		[[ ! -d $folder ]] || mount -t tmpfs -o mode=755 machine "$folder"
	done
	rm -f usr/sbin/policy-rc.d etc/hostname
	for device in null zero random urandom; do
		touch dev/$device
		mount --bind /dev/$device dev/$device
	done
	mount -t proc machine proc
	mount --bind proc/sys/net proc/sys/net
	mount --rbind proc/sys proc/sys
	mount -o remount,bind,ro proc/sys
	mount -t sysfs machine sys
	mount -t bpf machine sys/fs/bpf
	mount -t cgroup2 machine sys/fs/cgroup
	mount --bind ../../shared root

	for folder in sysinit basic timers network-online multi-user; do
		printf '[Unit]\nDescription=%s\n' $folder >lib/systemd/system/$folder.target
	done
	echo "Wants=timers.target" >>lib/systemd/system/multi-user.target
	mkdir lib/systemd/system/service.d
	printf '[Service]\nStandardOutput=append:/root/journal\n' >lib/systemd/system/service.d/journal.conf
	pivot_root . mnt
	umount --lazy /mnt
	exec setpriv --bounding-set -sys_boot,-sys_time,-sys_module env -i container=fabprobe \
		/lib/systemd/systemd --unit=multi-user.target --log-target=null
}

# inside COMMAND...: in the machine's /root, which is ./shared here.
inside() {
	nsenter --target "$(<machine.pid)" --all env -i --chdir=/root PATH=/usr/sbin:/usr/bin "$@"
}

machine_is_up() {
	pgrep --parent "$1" >machine.pid && inside systemctl is-active multi-user.target
}

# machine_boot [NODE]: without one, the machine has this script's network. Each needs its own folder.
machine_boot() {
	local network=(unshare --uts)
	((!$#)) || network=(fabprobe lab exec "$1")
	mkdir -p layers shared cgroups
	# systemd makes its own cgroups, below this one.
	mount -t cgroup2 machine cgroups
	MACHINE_CGROUP=$PWD/cgroups$(sed -n 's/^0:://p' /proc/self/cgroup)/fabprobe-test-$$-${1:-head}
	mkdir "$MACHINE_CGROUP"
	(
		echo $BASHPID >"$MACHINE_CGROUP/cgroup.procs"
		export TOP
		exec "${network[@]}" unshare --mount --pid --ipc --cgroup --kill-child \
			bash -c "$(declare -f machine_init); machine_init"
	) &
	MACHINE=$!
	# Only SIGKILL ends it, so the test's own ending must not wait for it.
	disown
	await 30 machine_is_up $MACHINE
}

machine_halt() {
	[[ -n ${MACHINE_CGROUP:-} ]] || return 0
	sed 's/^/journal: /' shared/journal 2>/dev/null || true
	kill -KILL "$MACHINE" || true
	await 30 find "$MACHINE_CGROUP" -depth -type d -delete
	umount cgroups
}
