#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# build.sh STAGED FOLDER VERSION MACHINE: packs the files under STAGED into an RPM in FOLDER.
set -euo pipefail
umask 022

here=$(dirname "$0") staged=$(realpath "$1") folder=$(realpath "$2") version=$3 machine=$4
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

gzip -9n "$staged"/usr/share/man/man8/*
# The examples are to be read, and need no interpreter on the node.
find "$staged/usr/share/doc" -type f -exec chmod 644 {} +
rpmbuild -bb --quiet --target "$machine" "$here/fabprobe.spec" \
	--define "_topdir $scratch" --define "_dbpath $scratch/db" --define "_rpmdir $folder" \
	--define '_build_name_fmt %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm' \
	--define "staged $staged" --define "fabprobe_version $version" \
	--define "fabprobe_units $(cd "$staged/usr/lib/systemd/system" && echo *.*)" \
	--define "fabprobe_url ${RPM_URL:-https://example.org/fabprobe}" \
	--define "fabprobe_packager ${RPM_PACKAGER:-The fabprobe authors <nobody@example.org>}" \
	--define "fabprobe_date $(LC_ALL=C date -ud "@$SOURCE_DATE_EPOCH" '+%a %b %d %Y')"
