// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/infiniband/fabric.h"

#include <string.h>

#include "user/lib/names.h"

/* Managers that some port has seen together. A group's root is its lowest GUID. */
struct groups {
	struct names keys;
	VEC(struct member {
		uint64_t guid;
		uint32_t parent;
	}) members;
};

static uint32_t root_of(struct groups *groups, uint64_t guid)
{
	uint32_t id = names_add(&groups->keys, (const char *)&guid, sizeof(guid));
	struct member *members;

	if (id >= groups->members.count)
		return vec_push(&groups->members, { guid, id })->parent;
	members = groups->members.items;
	while (members[id].parent != id)
		id = members[id].parent = members[members[id].parent].parent;
	return id;
}

static void join(struct groups *groups, uint64_t first, uint64_t second)
{
	uint32_t a = root_of(groups, first), b = root_of(groups, second);
	struct member *members = groups->members.items;

	if (members[a].guid < members[b].guid)
		members[b].parent = a;
	else
		members[a].parent = b;
}

static bool is_better(const struct ib_observation *a, const struct ib_observation *b)
{
	return a->port->answer != b->port->answer ? a->port->answer > b->port->answer :
						    a->time_ms > b->time_ms;
}

static void take_observation(struct ib_fabric *fabric, const struct ib_observation *seen)
{
	fabric->ports++;
	if (!fabric->best || is_better(seen, fabric->best))
		fabric->best = seen;
	if (seen->port->change_ms > (fabric->changed ? fabric->changed->port->change_ms : 0))
		fabric->changed = seen;
}

static int by_fabric_and_expected(const void *first, const void *second)
{
	const struct ib_observation *a = first, *b = second;
	int order = strcmp(a->port->expected_fabric ? a->port->expected_fabric : "",
			   b->port->expected_fabric ? b->port->expected_fabric : "");

	if (a->fabric != b->fabric)
		return COMPARE(a->fabric, b->fabric);
	return order ? order : strverscmp(a->port->name, b->port->name);
}

static void describe(struct ib_fabrics *fabrics)
{
	const struct ib_observation *last = NULL;
	size_t run = 0, longest = 0;

	vec_for_each(seen, &fabrics->observations) {
		const char *expected = seen->port->expected_fabric;
		struct ib_fabric *fabric;

		if (seen->fabric == NONE)
			break;
		fabric = &fabrics->list.items[seen->fabric];
		if (!fabric->ports)
			longest = 0;
		if (!fabric->ports || !expected || !last || !last->port->expected_fabric ||
		    strcmp(expected, last->port->expected_fabric) != 0)
			run = 0;
		if (expected && ++run > longest) {
			longest = run;
			fabric->expected = expected;
		}
		take_observation(fabric, seen);
		last = seen;
	}
	vec_for_each(fabric, &fabrics->list) {
		const struct ib_port *port = fabric->best->port;

		fabric->subnet_prefix = port->subnet_prefix;
		fabric->standbys = ib_port_standbys(port);
	}
}

void ib_fabrics_make(struct ib_fabrics *fabrics)
{
	struct groups groups = {};

	vec_for_each(seen, &fabrics->observations)
		for (size_t i = 0; i < seen->port->manager_count; i++)
			join(&groups, seen->port->managers[0].guid, seen->port->managers[i].guid);
	for (uint32_t id = 0; id < groups.members.count; id++)
		if (groups.members.items[id].parent == id)
			vec_push(&fabrics->list, { groups.members.items[id].guid });
	/* The id comes first in a fabric. */
	vec_sort(&fabrics->list, compare_u64);
	vec_for_each(seen, &fabrics->observations) {
		const struct ib_fabric *found;
		uint32_t root;

		seen->fabric = NONE;
		if (!seen->port->manager_count || !fabrics->list.count)
			continue;
		root = root_of(&groups, seen->port->managers[0].guid);
		found = bsearch(&groups.members.items[root].guid, fabrics->list.items,
				fabrics->list.count, sizeof(*found), compare_u64);
		seen->fabric = found - fabrics->list.items;
	}
	names_free(&groups.keys);
	vec_free(&groups.members);
	vec_sort(&fabrics->observations, by_fabric_and_expected);
	describe(fabrics);
}

void ib_fabrics_free(struct ib_fabrics *fabrics)
{
	vec_free(&fabrics->observations);
	vec_free(&fabrics->list);
}
