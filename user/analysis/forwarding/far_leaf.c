// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Snapshots list only the far leaves that are dead, so their counts are no sample of any link's
 * loss. They are paths of the fleet only while port pairs are judged, and no part lists them.
 */
#include <string.h>

#include "user/analysis/forwarding/forwarding.h"

static uint32_t port_named(const struct fleet *fleet, const char *name)
{
	return names_find(&fleet->port_names, name, strlen(name));
}

/* Returns the path that lent its headers, or NONE. */
static uint32_t find_uplink_path(const struct fleet *fleet, uint32_t uplink, uint32_t port,
				 uint32_t reporter)
{
	for_each_path_of(user, fleet, uplink) {
		const struct fleet_path *path = &fleet->paths.items[user->id];

		if (path->reporter == reporter && path->port == port &&
		    path->link_weight == 2 * WEIGHT_WHOLE && path_is_pinned_loop(fleet, user->id))
			return user->id;
	}
	return NONE;
}

static bool has_unanswered_path(const struct fleet *fleet, uint32_t link)
{
	for_each_path_of(user, fleet, link)
		if (fleet->paths.items[user->id].state == PATH_NEVER_ANSWERED)
			return true;
	return false;
}

static void extend_path(struct fleet *fleet, uint32_t base, uint32_t egress, uint64_t lost)
{
	uint32_t link = fleet->ports.items[egress].link, spine = fleet->ports.items[egress].node;
	struct fleet_path path = fleet->paths.items[base];

	path.sent = path.lost = lost;
	path.state = PATH_DOWN;
	path.detail = 0;
	path.link_weight += WEIGHT_WHOLE;
	vec_push(&fleet->paths, path);
	for (uint32_t i = fleet->path_starts.items[base]; i < fleet->path_starts.items[base + 1];
	     i++) {
		struct crossing crossing = fleet->crossings.items[i];

		if (crossing.id == fleet->nodes.items[spine].part)
			crossing.weight += WEIGHT_WHOLE;
		vec_push(&fleet->crossings, crossing);
	}
	vec_push(&fleet->crossings, { link, WEIGHT_WHOLE, MARK_BOTH });
	vec_push(&fleet->crossings, { fleet->nodes.items[link_far_node(fleet, link, spine)].part,
				      WEIGHT_WHOLE, MARK_EDGE });
	vec_push(&fleet->path_starts, fleet->crossings.count);
}

/* Returns false if nothing is known of one of its links, so that it proves nothing. */
static bool add_path(struct fleet *fleet, const struct fleet_far_leaf *far)
{
	uint32_t in = port_named(fleet, far->dead.ingress),
		 out = port_named(fleet, far->dead.egress);
	const struct fleet_port *ports = fleet->ports.items;
	uint32_t base;

	if (in == NONE || out == NONE || ports[in].node != ports[out].node ||
	    ports[in].link == NONE || ports[out].link == NONE ||
	    ports[in].link == ports[out].link || part_touches_host(fleet, ports[out].link))
		return false;
	/* Those paths get a finding of their own, which would have the same cause. */
	if (far->dead.never_answered && (has_unanswered_path(fleet, ports[in].link) ||
					 has_unanswered_path(fleet, ports[out].link)))
		return false;
	base = find_uplink_path(fleet, ports[in].link, port_named(fleet, far->dead.port),
				far->reporter);
	if (base != NONE)
		extend_path(fleet, base, out, far->dead.lost);
	return base != NONE;
}

void far_leaves_add_paths(struct fleet *fleet)
{
	size_t kept = 0;

	vec_for_each(far, &fleet->dead_far_leaves)
		if (add_path(fleet, far))
			fleet->dead_far_leaves.items[kept++] = *far;
	fleet->dead_far_leaves.count = kept;
}

const struct dead_far_leaf *far_leaf_of(const struct fleet *fleet, uint32_t path)
{
	size_t first = fleet->paths.count - fleet->dead_far_leaves.count;

	return path >= first ? &fleet->dead_far_leaves.items[path - first].dead : NULL;
}

void far_leaves_remove_paths(struct fleet *fleet)
{
	if (!fleet->dead_far_leaves.count)
		return;
	fleet->paths.count -= TAKE(fleet->dead_far_leaves.count, 0);
	fleet->path_starts.count = fleet->paths.count + 1;
	fleet->crossings.count = fleet->path_starts.items[fleet->paths.count];
}
