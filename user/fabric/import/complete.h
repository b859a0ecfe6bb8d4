/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What a topology still lacks for probing, SIDs to fill that with, and the configuration to match.
 */
#pragma once

#include "user/fabric/import/survey.h"

#define DIALECT_NAMES "frr|sonic|linux"

enum dialect {
	DIALECT_FRR,
	DIALECT_SONIC,
	DIALECT_LINUX
};

/* Adds a REMARK_MISSING for each thing. */
void list_missing(struct survey *survey, const struct topology *topology);

struct assignment {
	VEC(uint32_t) switches;	  /* that were given a uN */
	VEC(uint32_t) host_ports; /* that were given a SID */
};

/*
 * A plane keeps the block that it has; those without get the free ones from `first_block` on. Its
 * length may be 0, for the topology's.
 */
int assign_sids(struct topology *topology, const struct sid *first_block,
		struct assignment *assignment);
void assignment_free(struct assignment *assignment);
void assignment_print(const struct topology *topology, const struct assignment *assignment,
		      enum dialect dialect);
