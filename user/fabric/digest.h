/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A topology's fingerprint, which does not depend on how its file is laid out. */
#pragma once

#include "user/fabric/topology.h"

struct topology_digest {
	char hex[65];
};

/* The SHA-256 of its JSON spelling, as `fabprobe import FILE --json | sha256sum` gives it. */
struct topology_digest topology_digest(const struct topology *topology);
