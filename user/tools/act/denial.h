/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Which links and switches traffic should keep off. */
#pragma once

#include "user/analysis/report.h"
#include "user/lib/state_file.h"

struct denial {
	double harm;	    /* the share of packets that it costs; 0 if it is not denied */
	const char *reason; /* the kind of finding, "drained" or "held" */
};

struct denials {
	const struct topology *topology;
	struct denial *links;
	struct denial *nodes;
	VEC(const char *) warnings;
	struct arena arena;
};

/*
 * What the report blames, what is drained, and what `state_file`, if given, has seen blamed within
 * `hold_ms`; less whatever is some host's last working path.
 */
void denials_make(const struct topology *topology, const struct report *report,
		  struct state_file *state_file, uint64_t hold_ms, struct denials *denials);
void denials_free(struct denials *denials);

#define denials_warn(denials, ...) \
	((void)vec_push(&(denials)->warnings, arena_printf(&(denials)->arena, __VA_ARGS__)))

/* Of the port's link or of the node beyond it, whichever is worse. */
struct denial denial_beyond(const struct denials *denials, uint32_t port);
/*
 * Why a host port's whole plane is to be avoided: its link, its leaf, or all of the leaf's uplinks.
 */
struct denial denial_of_plane(const struct denials *denials, uint32_t host_port);
