#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# apt_install.sh PACKAGE...: installs the packages that are missing. Those that $SERVICES names are
# neither started nor enabled; a service that was installed already is left as it is.
set -euo pipefail

is_installed() {
	# shellcheck disable=SC2016 # dpkg's own variable.
	dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -x installed >/dev/null
}

if ! command -v apt-get >/dev/null; then
	echo "there is no apt-get here; install this system's equivalents of: $*" >&2
	exit 1
fi

missing=()
for package; do
	is_installed "$package" || missing+=("$package")
done
((${#missing[@]})) || exit 0

apt-get update
SYSTEMD_OFFLINE=1 DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}"

command -v systemctl >/dev/null || exit 0
for package in "${missing[@]}"; do
	[[ " ${SERVICES:-} " != *" $package "* ]] || systemctl disable "$package"
done
