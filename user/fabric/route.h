/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A route lists every port crossed, leaving and entering in turn; NULL is an unknown segment. */
#pragma once

#include "loader/base/base.h"

/* Whether the route leaves at index `turn` by the port that it has just entered. */
static inline bool route_turns_at(const char *const *route, size_t route_len, size_t turn)
{
	return turn >= 2 && turn + 2 <= route_len && route[turn] && route[turn - 1] &&
	       !strcmp(route[turn], route[turn - 1]);
}
