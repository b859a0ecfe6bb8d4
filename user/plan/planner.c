// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/plan/planner.h"

#include <limits.h>
#include <string.h>

#include "user/plan/carrier.h"

/* One host port's turn on one uplink. */
struct duty {
	struct excursion excursion;
	bool one_of_several; /* parallel links that the switches choose among */
	uint8_t period;
	uint32_t next;
};

struct planner {
	const struct topology *topology;
	uint32_t *first_duty; /* by port */
	VEC(struct duty) duties;
	const char **gaps; /* by link */
};

struct prober {
	uint32_t port;
	uint32_t node;
	uint32_t rank; /* among its host's ports on this leaf */
	bool busy;
};

/* One leaf's share of the work. */
struct leaf {
	VEC(struct prober) probers;
	VEC(struct duty) uplinks;
	uint32_t *links_to; /* by node: how many links this leaf has to it */
};

static int check_host_port(const struct topology *topology, uint32_t port)
{
	uint32_t line = port_detail(topology, port)->line;
	struct addressing addressing;
	const char *problem = carrier_build(topology, port, NULL, &addressing);

	if (!problem)
		return 0;
	return topology_fail(topology, line ? line : port_link(topology, port)->line,
			     "host port %s has no way back from %s: %s", port_name(topology, port),
			     node_name(topology, port_peer_node(topology, port)), problem);
}

static int by_rank_then_port(const void *first, const void *second)
{
	const struct prober *a = first, *b = second;

	return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->port, b->port);
}

/* Neighbours in the list are different hosts where possible. Drained ones serve only if all are. */
static int list_probers(struct planner *planner, uint32_t node, struct leaf *leaf)
{
	const struct topology *topology = planner->topology;
	bool any_in_service = false;

	for_each_cabled_port(port, topology, node) {
		uint32_t peer = port_peer(topology, port), host = port_peer_node(topology, port);
		bool in_service =
			!port_link(topology, port)->drained && !port_node(topology, peer)->drained;
		uint32_t rank = leaf->links_to[host]++;
		int err;

		if (!port_is_host(topology, peer))
			continue;
		err = check_host_port(topology, peer);
		if (err)
			return err;
		planner->gaps[topology->ports.items[port].link] = NULL;
		if (in_service && !TAKE(any_in_service, true))
			leaf->probers.count = 0;
		if (in_service || !any_in_service)
			vec_push(&leaf->probers, { peer, host, rank });
	}
	vec_sort(&leaf->probers, by_rank_then_port);
	return 0;
}

static void list_uplinks(struct planner *planner, uint32_t node, struct leaf *leaf)
{
	const struct topology *topology = planner->topology;

	for_each_cabled_port(port, topology, node) {
		uint32_t peer = port_peer(topology, port), far = port_peer_node(topology, port);
		bool can_pin = port_detail(topology, port)->sid.len &&
			       port_detail(topology, peer)->sid.len;
		bool parallel = leaf->links_to[far] > 1,
		     group_has_path = leaf->links_to[far] == NONE;
		const char **gap = &planner->gaps[topology->ports.items[port].link];
		struct duty duty = { { port, can_pin && (parallel ||
							 !port_node(topology, peer)->sid.len) },
				     .one_of_several = parallel && !can_pin };
		struct addressing addressing;
		const char *problem;

		if (port_is_host(topology, peer) || far == node)
			continue;
		problem = carrier_build(topology, leaf->probers.items[0].port, &duty.excursion,
					&addressing);
		if (!problem && !(duty.one_of_several && group_has_path))
			vec_push(&leaf->uplinks, duty);
		if (!problem && duty.one_of_several) {
			leaf->links_to[far] = NONE;
			problem =
				"it is one of several parallel links, and the switches choose; give both ends their uA";
		}
		/* A link between two leaves may already be covered from the other. */
		if (*gap)
			*gap = problem;
	}
}

static bool assign(struct planner *planner, struct prober *prober, struct duty duty, uint8_t period)
{
	struct addressing addressing;

	/* Ways home differ in length, so what fits for one host may not for another. */
	if (carrier_build(planner->topology, prober->port, &duty.excursion, &addressing))
		return false;
	duty.period = period;
	duty.next = TAKE(planner->first_duty[prober->port], planner->duties.count);
	vec_push(&planner->duties, duty);
	return prober->busy = true;
}

/* Two hosts, so that one dead host link hides no uplink; each at half the rate. */
static void share_uplink(struct planner *planner, struct leaf *leaf, size_t uplink)
{
	size_t count = leaf->probers.count, found = 0;
	uint32_t first_host = NONE;

	for (size_t step = 0; step < count && found < 2; step++) {
		struct prober *prober = &leaf->probers.items[(2 * uplink + step) % count];

		if (prober->node != first_host &&
		    assign(planner, prober, leaf->uplinks.items[uplink], 2)) {
			first_host = prober->node;
			found++;
		}
	}
	if (found == 1)
		planner->duties.items[planner->duties.count - 1].period = 1;
}

static int plan_leaf(struct planner *planner, uint32_t node, struct leaf *leaf)
{
	int err;

	leaf->probers.count = leaf->uplinks.count = 0;
	err = list_probers(planner, node, leaf);
	if (!err && leaf->probers.count)
		list_uplinks(planner, node, leaf);
	for (size_t i = 0; i < leaf->uplinks.count; i++)
		share_uplink(planner, leaf, i);
	/* With few uplinks some hosts are left over. A second path tells their link from the leaf.
	 */
	for (size_t i = 0; leaf->uplinks.count && i < leaf->probers.count; i++)
		if (!leaf->probers.items[i].busy)
			assign(planner, &leaf->probers.items[i],
			       leaf->uplinks.items[i % leaf->uplinks.count], 2);

	for_each_cabled_port(port, planner->topology, node)
		leaf->links_to[port_peer_node(planner->topology, port)] = 0;
	return err;
}

int planner_new(const struct topology *topology, struct planner **result)
{
	CLEANUP(planner_free) struct planner *planner = xcalloc(1, sizeof(*planner));
	struct leaf leaf = { .links_to = xcalloc(topology->nodes.count, sizeof(uint32_t)) };
	int err = 0;

	planner->topology = topology;
	planner->first_duty = xcalloc(topology->ports.count, sizeof(uint32_t));
	memset(planner->first_duty, 0xff, topology->ports.count * sizeof(uint32_t));
	planner->gaps = xcalloc(topology->links.count, sizeof(const char *));
	for (size_t link = 0; link < topology->links.count; link++)
		planner->gaps[link] =
			"it joins no leaf to a host or to another switch, and probes go no further";

	for (uint32_t node = 0; node < topology->nodes.count && !err; node++)
		if (topology->nodes.items[node].role != ROLE_HOST)
			err = plan_leaf(planner, node, &leaf);
	vec_free(&leaf.probers);
	vec_free(&leaf.uplinks);
	free(leaf.links_to);
	if (!err)
		*result = TAKE(planner, NULL);
	return err;
}

void planner_free(struct planner **pointer)
{
	struct planner *planner = TAKE(*pointer, NULL);

	if (!planner)
		return;
	free(planner->first_duty);
	vec_free(&planner->duties);
	free(planner->gaps);
	free(planner);
}

const char *planner_gap(const struct planner *planner, uint32_t link)
{
	return planner->gaps[link];
}

static void route_cross(const struct topology *topology, struct plan_path *path, uint32_t from)
{
	path->route[path->route_len++] = port_name(topology, from);
	path->route[path->route_len++] = port_name(topology, port_peer(topology, from));
}

static void add_path(const struct topology *topology, uint32_t port, const struct duty *duty,
		     struct plan *plan)
{
	struct plan_path *path = vec_push(
		&plan->paths, { .port = plan->ports.count - 1, .period = duty ? duty->period : 1 });

	carrier_build(topology, port, duty ? &duty->excursion : NULL, &path->addressing);
	route_cross(topology, path, port);
	if (duty && duty->one_of_several) {
		path->route[path->route_len++] = NULL;
	} else if (duty) {
		route_cross(topology, path, duty->excursion.uplink);
		route_cross(topology, path, port_peer(topology, duty->excursion.uplink));
	}
	route_cross(topology, path, port_peer(topology, port));
}

/* Duties are linked newest first. */
static void reverse(struct plan_path *paths, size_t count)
{
	for (size_t i = 0; i < count / 2; i++)
		paths[i] = TAKE(paths[count - 1 - i], paths[i]);
}

void planner_plan(const struct planner *planner, uint32_t host, struct plan *plan)
{
	const struct topology *topology = planner->topology;

	plan->node = node_name(topology, host);
	plan->dscp = MAX(topology->dscp, 0);
	plan->ports.count = plan->paths.count = 0;
	for_each_cabled_port(port, topology, host) {
		const struct port_detail *detail = port_detail(topology, port);
		struct plan_port planned = { port_short_name(topology, port),
					     port_link(topology, port)->speed_bps,
					     .has_gateway = detail->has_gateway };
		size_t first;

		memcpy(planned.gateway_mac, detail->gateway_mac, FP_MAC_LEN);
		vec_push(&plan->ports, planned);
		if (port_is_host(topology, port_peer(topology, port)))
			continue;
		add_path(topology, port, NULL, plan);
		first = plan->paths.count;
		for (uint32_t i = planner->first_duty[port]; i != NONE;
		     i = planner->duties.items[i].next)
			add_path(topology, port, &planner->duties.items[i], plan);
		reverse(plan->paths.items + first, plan->paths.count - first);
	}
}

int planner_find_host(const struct topology *topology, const char *name, uint32_t *host)
{
	char own[HOST_NAME_MAX + 1] = "";
	const char *meant;

	if (!name)
		gethostname(own, sizeof(own) - 1);
	name = name ? name : own;
	*host = topology_find_node(topology, name);
	if (*host == NONE)
		*host = names_find(&topology->node_names, name, strcspn(name, "."));
	if (*host == NONE) {
		meant = topology_suggest_node(topology, name);
		return fail_input("%s has no node \"%s\"; name this host with --node%s%s%s",
				  topology->file, name, meant ? " (perhaps " : "",
				  meant ? meant : "", meant ? ")" : "");
	}
	if (topology->nodes.items[*host].role != ROLE_HOST)
		return topology_fail(topology, topology->nodes.items[*host].line,
				     "%s is a %s, and only hosts probe; name a host with --node",
				     name, role_name(topology->nodes.items[*host].role));
	return 0;
}
