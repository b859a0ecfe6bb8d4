/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the denials mean from one leaf: the uSID paths to avoid, and a weight for each uplink. */
#pragma once

#include "maps/reflector.h"
#include "user/tools/act/denial.h"

#define FULL_WEIGHT 100
#define MAX_AVOIDED_PATHS 4096

/* Stands for every path whose carrier begins with `prefix`. */
struct avoided_path {
	struct sid prefix;
	const char *via; /* "leaf1 > spine2" */
	const char *reason;
};

struct uplink_weight {
	uint32_t port;
	uint32_t weight;
};

struct detours {
	VEC(struct avoided_path) paths;
	VEC(struct uplink_weight) weights;
	bool uneven;	 /* some uplink has lost weight to a denial */
	bool incomplete; /* some paths lack SIDs, exceed one carrier, or are over the limit */
};

/* Data is taken to follow shortest paths. A leaf that is cut off from others gets a warning. */
void detours_find(struct denials *denials, uint32_t leaf, struct detours *detours);
void detours_free(struct detours *detours);
