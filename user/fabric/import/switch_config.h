/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What to add to each switch for the SIDs that were assigned. */
#pragma once

#include "user/fabric/import/assign.h"

#define DIALECT_NAMES "frr|sonic|linux"

enum dialect {
	DIALECT_FRR,
	DIALECT_SONIC,
	DIALECT_LINUX,
};

/*
 * Prints the configuration on stdout. The survey knows the switches' locators and BGP settings.
 * Returns how many times NEXT_HOP stands for an address that is not known.
 */
size_t switch_config_print(const struct survey *survey, const struct topology *topology,
			   const struct assignment *assignment, enum dialect dialect);
