/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Cables as inventories record them, whether in a table or through NetBox's API. */
#pragma once

#include "user/fabric/import/survey.h"

struct inventory_cable {
	struct cable cable;
	const char
		*types[2];  /* of what each end is plugged into, as in "dcim.frontport"; or NULL */
	const char *medium; /* the cable's own type, as in "smf" or "power"; or NULL */
	const char *status; /* or NULL */
};

/*
 * Takes down a cable that is installed and carries data, and leaves any other out with a remark.
 * `*taken` says which.
 */
int inventory_add_cable(struct survey *survey, struct inventory_cable record, bool *taken);
