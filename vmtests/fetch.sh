#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# fetch.sh FOLDER WHAT: unpacks a tool or a guest into FOLDER, from Debian's packages. Nothing is installed.
set -euo pipefail
folder=$(realpath -m "$1") what=$2
work=$folder.new

# What the scenarios run in a guest that cannot use this machine's own programs.
GUEST_PACKAGES=(base-files bash busybox-static coreutils dash ethtool findutils grep hostname iproute2
	iputils-ping jq kmod mawk mount procps sed udev util-linux)

unpack() {
	"$(dirname "$0")/../user/package/unpack.sh" "$@"
}

# Prints the package with the kernel that this metapackage stands for.
image_package() {
	apt-cache depends "$1" | awk '/Depends: linux-image/ && !seen++ { print $2 }'
}

index_modules() {
	local image=("$work"/boot/vmlinuz-*)
	depmod -b "$work" "${image[0]##*/vmlinuz-}"
}

echo "  FETCH $what"
case $what in
virtme-ng)
	# Debian 12 has none. Debian 13's is pure Python, and runs on 12.
	unpack --suite trixie --alone "$work" virtme-ng
	;;
frr)
	# Debian 12's has no static SIDs. Debian 13's runs on that release's own libraries.
	unpack --suite trixie --whole "$work" frr
	;;
qemu)
	# Debian 12's own QEMU has no igb.
	unpack --suite bookworm-backports "$work" qemu-system-x86 qemu-system-arm
	;;
6.1)
	unpack --alone "$work" "$(image_package linux-image-amd64)"
	index_modules
	;;
6.12)
	unpack --alone "$work" "$(image_package linux-image-6.12-amd64)"
	index_modules
	;;
6.12-headers)
	image=("${folder%-headers}"/boot/vmlinuz-*)
	release=${image[0]##*/vmlinuz-}
	unpack --alone "$work" "linux-headers-$release" "linux-headers-${release%-amd64}-common" \
		"linux-kbuild-${release%-amd64}"
	echo "include $folder/usr/src/linux-headers-${release%-amd64}-common/Makefile" \
		>"$work/usr/src/linux-headers-$release/Makefile"
	;;
arm64)
	# Pages of 16 KiB are the nearest that Debian has to the 64 KiB of Grace.
	package=$(image_package linux-image-6.12-amd64)
	unpack --architecture arm64 --alone "$work" "${package%-amd64}-arm64-16k"
	index_modules
	;;
arm64-root)
	unpack --architecture arm64 "$work" "${GUEST_PACKAGES[@]}"
	ln -s mawk "$work/usr/bin/awk"
	echo root:x:0:0:root:/root:/bin/bash >"$work/etc/passwd"
	echo root:x:0: >"$work/etc/group"
	# A guest with a root of its own takes its modules from there.
	cp -al "${folder%-root}/lib/modules" "$work/lib/"
	# virtme-ng's init opens or mounts over these while the root is still read-only.
	touch "$work"/{dev/null,etc/{fstab,hosts,shadow}}
	;;
esac
rm -rf "$folder"
mv "$work" "$folder"
