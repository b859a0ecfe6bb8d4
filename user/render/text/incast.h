/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Incasts in words, for the terminal and the web page. Texts are allocated in `arena`. */
#pragma once
#include "user/model/incast.h"

#define INCAST_SYMPTOMS 10

/* "3 sources: 10.0.0.3 (h3) 32 Mbit/s, ..." */
const char *incast_sources_text(const struct incast *incast, struct arena *arena);
/* "95% of 100 Mbit/s" */
const char *incast_load_text(const struct incast *incast, struct arena *arena);
/* " by leaf1:swp3 > spine1:swp1", or "" if no switch sampled the flow. */
const char *incast_hops_text(const struct incast_flow *flow, struct arena *arena);
/* Writes a line for each symptom, such as ECN marks or drops. Returns how many it wrote. */
size_t incast_symptoms(const struct incast *incast, struct arena *arena,
		       const char *lines[INCAST_SYMPTOMS]);
/* Prints a table of the incasts and one of the collisions. */
void incasts_print(const incasts_t *incasts);
