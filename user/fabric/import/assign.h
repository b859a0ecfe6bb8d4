/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What a topology still lacks for probing, and SIDs to fill that with. */
#pragma once

#include "user/fabric/import/survey.h"

/* The length of the uSIDs that are assigned. */
#define USID_BITS 16

/* Adds a REMARK_MISSING for each thing that probing needs and the topology lacks. */
void list_missing(struct survey *survey, const struct topology *topology);

struct assignment {
	VEC(uint32_t) switches;	    /* that were given a uN */
	VEC(uint32_t) switch_ports; /* that were given a uA */
	VEC(uint32_t) host_ports;   /* that were given a SID */
};

/*
 * Gives switches and ports the SIDs that they lack, and changes none. A plane keeps the block that
 * it has; those without get the free ones from `first_block` on, whose length may be 0 for the
 * topology's.
 */
int assign_sids(struct topology *topology, const struct sid *first_block,
		struct assignment *assignment);
void assignment_free(struct assignment *assignment);
