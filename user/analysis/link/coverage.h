/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* How many links have been read. Of the others, counters say nothing, good or bad. */
#pragma once

#include <stddef.h>

struct counter_coverage {
	size_t links;
	size_t both_ends, one_end; /* with recent counts of errors */
	size_t with_light;	   /* at either end */
	size_t with_pauses;	   /* in both directions */
	size_t passed_on;	   /* whose bad frames may all have come from an earlier link */
	size_t absurd, strangers;  /* ends, as in struct link_graph */
};
