// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Tells a spine that has lost some routes from dead links that share an optic or a line card. */
#include <string.h>

#include "user/analysis/forwarding/forwarding.h"

#define OPTIC_LANES 8

struct named_port {
	const char *name;
	bool dead;
};

static int by_port_number(const void *a, const void *b)
{
	return strverscmp(((const struct named_port *)a)->name,
			  ((const struct named_port *)b)->name);
}

static bool lists_port(const struct finding *finding, const char *port)
{
	for (size_t i = 0; i < finding->link_count; i++)
		if (!strcmp(finding->links[i].ends[0], port) ||
		    !strcmp(finding->links[i].ends[1], port))
			return true;
	return false;
}

/*
 * Ports that share an optic or a line card form one run. They form two if some lanes of the optic
 * still work, or two of one length where the card's rows interleave.
 */
static bool may_share_hardware(const struct fleet *fleet, const struct finding *finding,
			       uint32_t node)
{
	AUTO_VEC(struct named_port) ports = {};
	size_t runs = 0, first_run = 0, first = 0, last = 0;

	for_each_link_of(link, fleet, node) {
		uint32_t port = fleet->parts.items[*link].ends[part_node(fleet, *link, 0) != node];
		const char *name = names_text(&fleet->port_names, port);

		vec_push(&ports, { .name = name, .dead = lists_port(finding, name) });
	}
	vec_sort(&ports, by_port_number);
	for (size_t i = 0; i < ports.count; i++) {
		if (!ports.items[i].dead)
			continue;
		if (!runs)
			first = i;
		runs += !runs || i > last + 1;
		first_run += runs == 1;
		last = i;
	}
	if (runs != 2)
		return runs < 2;
	return last - first < OPTIC_LANES || 2 * first_run == finding->link_count;
}

void black_hole_from_group(const struct fleet *fleet, struct finding *finding, struct arena *arena)
{
	uint32_t node;

	if (finding->kind != KIND_links_failing_together || finding->harm < 1)
		return;
	node = names_find(&fleet->node_names, finding->node, strlen(finding->node));
	/* A leaf's links to hosts go down together for many reasons of the hosts' own. */
	if (fleet->nodes.items[node].tier < 2 || may_share_hardware(fleet, finding, node))
		return;
	finding->kind = KIND_switch_black_hole;
	finding->message = arena_printf(
		arena, "%s; their ports lie far apart, so the switch is the likelier cause",
		finding->message);
	finding->next_step =
		"check that those ports are up; if so, the switch has lost their routes, so drain and reboot it";
}
