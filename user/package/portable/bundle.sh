#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# bundle.sh SYSROOT TRIPLET PREFIX: copies every library that PREFIX/bin/fabprobe needs, glibc and its
# loader too, from SYSROOT into PREFIX/lib/fabprobe, and their licences into the documentation.
# SYSROOT is / or a folder that unpack.sh made.
set -euo pipefail
umask 022

sysroot=${1%/} triplet=$2 prefix=$3
libraries=$prefix/lib/fabprobe licences=$prefix/share/doc/fabprobe/bundled
declare -A packages

# package_of FILE
package_of() {
	local pattern="*/$triplet/${1##*/"$triplet"/}"
	if [[ -n $sysroot ]]; then
		awk -v end="${pattern#\*}" 'substr($2, length($2) - length(end) + 1) == end { print $1 }' "$sysroot/.files"
	else
		dpkg-query --search "$pattern" | cut -d : -f 1
	fi | sed -n 1p
}

# version_of PACKAGE
version_of() {
	if [[ -n $sysroot ]]; then
		awk -v name="$1" '$1 == name { print $2 }' "$sysroot/.packages"
	else
		dpkg-query --show "$1:$(dpkg --print-architecture)" | cut -f 2
	fi
}

# copy_needs FILE
copy_needs() {
	local name source
	for name in $(readelf --dynamic "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'); do
		[[ ! -e $libraries/$name ]] || continue
		source=$sysroot/usr/lib/$triplet/$name
		install -m 755 "$source" "$libraries/$name"
		packages[$(package_of "$source")]+=" $name"
		copy_needs "$source"
	done
}

# glibc's main list of converters has Unicode's encodings and the Western code pages.
copy_converters() {
	local source=$sysroot/usr/lib/$triplet/gconv module
	install -D -m 644 -t "$libraries/gconv" "$source/gconv-modules"
	awk '$1 == "module" { print $4 }' "$source/gconv-modules" | sort -u | while read -r module; do
		install -m 755 -t "$libraries/gconv" "$source/$module.so"
	done
}

# libxdp attaches nothing without its dispatcher, which is a file of its package.
copy_dispatcher() {
	install -D -m 644 -t "$libraries/bpf" "$sysroot/usr/lib/$triplet/bpf/xdp-dispatcher.o"
	llvm-strip -g "$libraries/bpf/xdp-dispatcher.o"
}

copy_licences() {
	local package source sum
	local -A copied
	mkdir -p "$licences"
	for package in $(printf '%s\n' "${!packages[@]}" | sort); do
		source=$sysroot/usr/share/doc/$package/copyright
		sum=$(sha256sum <"$source")
		# Packages that are built from one source share its copyright file.
		if [[ -n ${copied[$sum]:-} ]]; then
			ln -s "${copied[$sum]}" "$licences/$package.copyright"
		else
			install -m 644 "$source" "$licences/$package.copyright"
			copied[$sum]=$package.copyright
		fi
		echo "$package $(version_of "$package")${packages[$package]}"
	done >"$licences/packages"
	# The copyright files refer to these by name.
	cp -rL /usr/share/common-licenses/{Apache-2.0,GPL-2,GPL-3,LGPL-2.1,LGPL-3} "$licences"
}

llvm-strip --remove-section=.comment "$prefix/bin/fabprobe"
copy_needs "$prefix/bin/fabprobe"
copy_dispatcher
copy_converters
copy_licences
