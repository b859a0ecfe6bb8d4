// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/model/lldp.h"

struct neighbour neighbour_copy(const struct neighbour *neighbour, struct arena *arena)
{
	return (struct neighbour){
		.node = arena_strdup(arena, neighbour->node),
		.port = arena_strdup(arena, neighbour->port),
		.description = arena_strdup(arena, neighbour->description),
		.chassis = arena_strdup(arena, neighbour->chassis),
		.by_sid = neighbour->by_sid,
	};
}
