#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# unpack.sh [OPTION]... FOLDER PACKAGE...: unpacks Debian's packages into FOLDER. Nothing is installed,
# and the packages come from the mirrors that apt already uses, through a private configuration.
#
#   --architecture NAME   take another machine's packages, with everything that they depend on
#   --suite NAME          take them from this suite, such as bookworm-backports
#   --whole               take everything that they depend on, even what this machine has
#   --alone               leave out what they depend on
#
# FOLDER/.packages lists each package and its version, and FOLDER/.files the package of each file.
# shellcheck disable=SC2016 # The variables in single quotes are apt's and dpkg's.
set -euo pipefail

architecture=$(dpkg --print-architecture) suite='' alone='' whole=''
while [[ $1 == --* ]]; do
	case $1 in
	--architecture) architecture=$2 && shift ;;
	--suite) suite=$2 && shift ;;
	--alone) alone=yes ;;
	--whole) whole=yes ;;
	*) echo "unpack.sh has no option $1" >&2 && exit 2 ;;
	esac
	shift
done
folder=$(realpath -m "$1")
shift

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
chmod 755 "$scratch"
cd "$scratch"
mkdir -p lists/partial cache/archives/partial

write_sources() {
	local line='deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(REPO_URI)'
	apt-get indextargets --format "$line \$(RELEASE) main" 'Origin: Debian' 'Identifier: Packages'
	[[ -z $suite ]] || apt-get indextargets --format "$line $suite main" 'Label: Debian' | sed -n 1p
}

private_apt() {
	apt-get -qq -o Dir::Etc::SourceList="$scratch/sources.list" -o Dir::Etc::SourceParts=- \
		-o Dir::State::Lists="$scratch/lists" -o Dir::State::status="$scratch/status" \
		-o Dir::State::extended_states="$scratch/extended_states" -o Dir::Cache="$scratch/cache" \
		-o APT::Architecture="$architecture" -o APT::Architectures="$architecture" \
		-o Acquire::Languages=none -o Debug::NoLocking=true "$@" 2> >(grep -v 'unsandboxed as root' >&2)
}

write_sources | sort -u >sources.list
if [[ ! -s sources.list ]]; then
	echo "apt knows no Debian mirror: this needs Debian, after apt-get update" >&2
	exit 1
fi
# What this machine has installed satisfies the dependencies of its own architecture.
touch status
[[ -n $whole || $architecture != "$(dpkg --print-architecture)" ]] || cp /var/lib/dpkg/status .
private_apt update
if [[ -n $alone ]]; then
	(cd cache/archives && private_apt ${suite:+-t "$suite"} download "$@")
else
	private_apt ${suite:+-t "$suite"} install --download-only --no-install-recommends --reinstall "$@"
fi

rm -rf "$folder" "$folder.part"
mkdir -p "$folder.part"/usr/{bin,lib,sbin}
ln -s usr/{bin,lib,sbin} "$folder.part"
for archive in cache/archives/*.deb; do
	dpkg-deb --show --showformat '${Package} ${Version}\n' "$archive" >>"$folder.part/.packages"
	package=${archive##*/}
	dpkg-deb --fsys-tarfile "$archive" | tar -xv --keep-directory-symlink -C "$folder.part" |
		sed "s|^\.|${package%%_*} |" >>"$folder.part/.files"
done
# A link to an absolute path would lead out of the folder.
find "$folder.part" -type l -lname '/*' -printf '%l\t%p\n' | while IFS=$'\t' read -r target link; do
	ln -sfnr "$folder.part$target" "$link"
done
mv "$folder.part" "$folder"
