#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# fetch.sh FOLDER WHAT: unpacks virtme-ng, or one of Debian's kernels (6.1 or 6.12), into FOLDER.
# Nothing is installed, and the packages come from the mirror that apt already uses.
set -euo pipefail
folder=$(realpath -m "$1") what=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
chmod 755 "$scratch"
cd "$scratch"

# Debian 12 has no virtme-ng. Debian 13's is pure Python, and runs on 12.
download_virtme() {
	local mirror options=(-o Dir::Etc::SourceList="$scratch/sources.list" -o Dir::Etc::SourceParts=-
		-o Dir::State::Lists="$scratch/lists" -o Dir::Cache="$scratch/cache" -o Acquire::Languages=none)
	# shellcheck disable=SC2016 # apt's own variable.
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	mkdir -p lists/partial cache
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >sources.list
	apt-get -qq "${options[@]}" update
	apt-get -qq "${options[@]}" download virtme-ng
}

download_kernel() {
	local meta=linux-image-amd64
	[[ $what == 6.1 ]] || meta=linux-image-$what-amd64
	apt-get -qq download "$(apt-cache depends "$meta" | awk '/Depends: linux-image/ && !seen++ { print $2 }')"
}

echo "  FETCH $what"
if [[ $what == virtme-ng ]]; then download_virtme; else download_kernel; fi 2> >(grep -v 'unsandboxed as root' >&2)
rm -rf "$folder" "$folder.part"
mkdir -p "$folder.part"
dpkg -x ./*.deb "$folder.part"
if [[ $what != virtme-ng ]]; then
	image=$(echo "$folder.part"/boot/vmlinuz-*)
	[[ -d $folder.part/lib ]] || ln -s usr/lib "$folder.part/lib"
	depmod -b "$folder.part" "${image##*/vmlinuz-}"
fi
mv "$folder.part" "$folder"
