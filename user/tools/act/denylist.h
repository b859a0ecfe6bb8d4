/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The denylist, for programs and for people. */
#pragma once

#include "user/tools/act/detour.h"

struct denylist {
	struct denials *denials;
	const struct names *hosts; /* those to list, or NULL for all */
	struct detours *detours;   /* by node, for the leaves of those hosts */
	uint64_t time_ms;
};

/* Works out what the denials mean from the leaves of `hosts`. It may add to their warnings. */
void denylist_make(struct denials *denials, const struct names *hosts, uint64_t time_ms,
		   struct denylist *list);
void denylist_free(struct denylist *list);

/* JSON that grows with the faults alone: the denied parts and their SIDs, and no host's list. */
void denylist_write_compact(struct denials *denials, uint64_t time_ms, FILE *out);
/* JSON with each host port's list and each leaf's weights. */
void denylist_write(const struct denylist *list, FILE *out);
void denylist_print(const struct denylist *list);
