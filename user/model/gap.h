/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Evidence that is known to exist, and that did not arrive or cannot be trusted. */
#pragma once

#include "user/lib/arena.h"
#include "user/lib/vec.h"

struct evidence_gap {
	const char *node; /* NULL if it is not known whose evidence is missing */
	const char *message;
	const char *next_step;
	bool whole; /* the node's entire snapshot is missing, so another one makes up for it */
};

/* All zeros is an empty list. */
struct evidence_gaps {
	VEC(struct evidence_gap) list;
	struct arena arena;
};

/* Appends a copy. */
void gaps_add(struct evidence_gaps *gaps, const struct evidence_gap *gap);
void gaps_free(struct evidence_gaps *gaps);
