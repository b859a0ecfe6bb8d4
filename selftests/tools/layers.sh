#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Prints the source folders, each before those that it includes; fails if some include each other.
set -euo pipefail
cd "$(dirname "$0")/../.."

grep -r '^#include "' maps kern loader user --include='*.[ch]' |
	sed -n 's,/[^/]*:#include "\(.*\)/.*, \1,p' | sort -u | tsort
