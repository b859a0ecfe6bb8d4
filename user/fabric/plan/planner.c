// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/fabric/plan/planner.h"

#include <limits.h>
#include <string.h>

#include "user/fabric/plan/roster.h"

#define MAX_PERIOD 64
#define QUIET_PERIOD 8
/* Keeps source ports below the ephemeral range. */
#define ENTROPY_SPAN 16384

const char *duty_path(const struct topology *topology, const struct duty *duty,
		      struct plan_path *path)
{
	if (duty->peer != NONE)
		return path_routed(topology, duty->outbound.ports[0], duty->peer, path);
	return path_along(topology, &duty->outbound, path);
}

const char *roster_assign(struct planner *planner, struct duty duty)
{
	uint32_t far = duty.peer != NONE ? duty.peer :
					   port_peer(planner->topology,
						     duty.outbound.ports[duty.outbound.count - 1]);
	struct plan_path path;
	const char *problem = duty_path(planner->topology, &duty, &path);

	if (problem)
		return problem;
	duty.next = TAKE(planner->first_duty[duty.outbound.ports[0]], planner->duties.count);
	if (path.turn)
		duty.next_caller = TAKE(planner->first_caller[far], planner->duties.count);
	vec_push(&planner->duties, duty);
	return NULL;
}

uint16_t shared_period(size_t paths, size_t links)
{
	uint16_t period = 1;

	while (period < MAX_PERIOD && 2UL * period * links <= paths)
		period *= 2;
	return period;
}

uint64_t hash_text(const char *text)
{
	uint64_t hash = 0;

	for (; *text; text++)
		hash = fp_mix(hash, (uint8_t)*text + 1);
	return hash;
}

/* Depends on the links, their addresses and their drains, and not on their order in the file. */
static uint64_t fabric_id(const struct topology *topology)
{
	uint64_t id = 0;

	vec_for_each(link, &topology->links) {
		uint64_t hash = link_is_drained(topology, link);

		for (int end = 0; end < 2; end++) {
			const struct port_detail *detail = port_detail(topology, link->ends[end]);

			hash += hash_text(port_name(topology, link->ends[end]));
			if (detail->address_count && port_is_host(topology, link->ends[end]))
				hash += fp_mix_addr(0, detail->addresses);
		}
		id += fp_mix(hash, 0);
	}
	return id | 1;
}

static int check_host_port(struct planner *planner, uint32_t port)
{
	const struct topology *topology = planner->topology;
	const char **gap = &planner->gaps[topology->ports.items[port].link];
	uint32_t line = port_detail(topology, port)->line;
	struct plan_path path;

	if (port_is_plain(topology, port)) {
		*gap = "there is no other host in service for it to exchange probes with";
		return 0;
	}
	*gap = path_along(topology, &(struct outbound){ { port }, 1 }, &path);
	if (!*gap)
		return 0;
	return topology_fail(topology, line ? line : port_link(topology, port)->line,
			     "host port %s has no way back from %s: %s", port_name(topology, port),
			     node_name(topology, port_peer_node(topology, port)), *gap);
}

static int by_rank_then_port(const void *first, const void *second)
{
	const struct prober *a = first, *b = second;

	return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->port, b->port);
}

/* Drained hosts serve only if all are. `ranks` is by node, and is left all zeros. */
static int list_probers(struct planner *planner, uint32_t leaf, uint32_t *ranks)
{
	const struct topology *topology = planner->topology;
	size_t first = planner->probers.count;
	bool any_in_service = false;

	for_each_cabled_port(port, topology, leaf) {
		uint32_t peer = port_peer(topology, port), host = port_peer_node(topology, port);
		bool in_service =
			!port_link(topology, port)->drained && !port_node(topology, peer)->drained;
		int err = port_is_host(topology, peer) ? check_host_port(planner, peer) : 1;

		if (err < 0)
			return err;
		if (!err && in_service && !TAKE(any_in_service, true))
			planner->probers.count = first;
		if (!err && (in_service || !any_in_service))
			vec_push(&planner->probers, { peer, host, ranks[host]++ });
	}
	for_each_cabled_port(port, topology, leaf)
		ranks[port_peer_node(topology, port)] = 0;
	planner->switches[leaf] = (struct switch_state){ first, planner->probers.count - first };
	if (planner->probers.count > first)
		qsort(planner->probers.items + first, planner->probers.count - first,
		      sizeof(struct prober), by_rank_then_port);
	return 0;
}

static void add_block(struct planner *planner, const struct sid *sid)
{
	union fp_addr block = {};

	if (!sid->len)
		return;
	memcpy(&block, &sid->addr, planner->topology->block_bits / 8);
	vec_for_each(known, &planner->blocks)
		if (!memcmp(known, &block, sizeof(block)))
			return;
	if (planner->blocks.count < FP_REFLECT_BLOCKS)
		vec_push(&planner->blocks, block);
}

static uint32_t *new_index(size_t count)
{
	return memset(xcalloc(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

int planner_new(const struct topology *topology, struct planner **result)
{
	CLEANUP(planner_free) struct planner *planner = xcalloc(1, sizeof(*planner));
	AUTO_FREE uint32_t *ranks = xcalloc(topology->nodes.count, sizeof(*ranks));

	*planner = (struct planner){
		.topology = topology,
		.switches = xcalloc(topology->nodes.count, sizeof(struct switch_state)),
		.first_duty = new_index(topology->ports.count),
		.first_caller = new_index(topology->ports.count),
		.gaps = xcalloc(topology->links.count, sizeof(const char *)),
		.doubts = xcalloc(topology->links.count, sizeof(const char *)),
	};
	for (size_t link = 0; link < topology->links.count; link++)
		planner->gaps[link] =
			"no way leads to it from a host's leaf, over links in service";
	for (uint32_t node = 0; node < topology->nodes.count; node++) {
		int err = topology->nodes.items[node].role == ROLE_HOST ?
				  0 :
				  list_probers(planner, node, ranks);

		if (err)
			return err;
		add_block(planner, &topology->nodes.items[node].sid);
	}
	vec_for_each(detail, &topology->details)
		add_block(planner, &detail->sid);
	plan_switch_links(planner);
	if (topology->probes.loops || topology->probes.peers)
		plan_through_spines(planner);
	plan_standby(planner);
	plan_far_leaves(planner);
	plan_routed(planner);
	if (planner->sweep.duration_ns)
		planner->id = fabric_id(topology);
	*result = TAKE(planner, NULL);
	return 0;
}

void planner_free(struct planner **pointer)
{
	struct planner *planner = TAKE(*pointer, NULL);

	if (!planner)
		return;
	vec_free(&planner->probers);
	vec_free(&planner->duties);
	vec_free(&planner->blocks);
	vec_free(&planner->prefixes);
	free(planner->switches);
	free(planner->first_duty);
	free(planner->first_caller);
	free(planner->gaps);
	free(planner->doubts);
	free(planner->uplinks);
	free(planner);
}

struct planned_sweep planner_sweep(const struct planner *planner)
{
	return planner->sweep;
}

const char *planner_gap(const struct planner *planner, uint32_t link)
{
	return planner->gaps[link];
}

const char *planner_doubt(const struct planner *planner, uint32_t link)
{
	return planner->doubts[link];
}

/* Two hosts might be hashed alike, so each port's paths start their entropy somewhere else. */
static uint32_t first_variant(const struct plan_path *path, const char *peer)
{
	uint32_t hash = 0;

	for (int i = 0; i < 2; i++)
		for (const char *at = i ? peer : path->route[0]; *at; at++)
			hash = (hash ^ (uint8_t)*at) * 0x01000193U;
	return 1 + hash % ENTROPY_SPAN;
}

static void add_duty(const struct planner *planner, const struct duty *duty, struct plan *plan)
{
	struct plan_path path;

	duty_path(planner->topology, duty, &path);
	path.port = plan->ports.count - 1;
	path.period = duty->period;
	path.standby = duty->standby;
	for (uint32_t nth = 0; nth < duty->variants; nth++) {
		if (duty->variants > 1 || duty->peer != NONE)
			addressing_vary(
				&path.addressing,
				first_variant(&path, path.via ? path.via : path.route[path.turn]) +
					nth);
		vec_push(&plan->paths, path);
	}
}

/*
 * Whether the self-probes from `first` on cross their port's link in every interval. A port's paths
 * of one period take consecutive turns, so that takes as many of them as the period.
 */
static bool fill_every_interval(const struct plan *plan, size_t first)
{
	uint32_t counts[MAX_PERIOD + 1] = {};

	for (const struct plan_path *path = plan->paths.items + first;
	     path < plan->paths.items + plan->paths.count; path++)
		if (!path->turn && !path->standby && ++counts[path->period] == path->period)
			return true;
	return false;
}

static void add_port_paths(const struct planner *planner, uint32_t port, struct plan *plan)
{
	bool has_leaf_path = !port_is_plain(planner->topology, port);
	AUTO_VEC(uint32_t) newest_first = {};
	size_t first = plan->paths.count;
	struct plan_path path;

	if (has_leaf_path)
		add_duty(planner, &(struct duty){ { { port }, 1 }, NONE, 1, 1 }, plan);
	for (uint32_t i = planner->first_duty[port]; i != NONE; i = planner->duties.items[i].next)
		vec_push(&newest_first, i);
	while (newest_first.count)
		add_duty(planner, &planner->duties.items[newest_first.items[--newest_first.count]],
			 plan);
	if (has_leaf_path && fill_every_interval(plan, first + 1))
		plan->paths.items[first].quiet_period = QUIET_PERIOD;
	for (uint32_t i = planner->first_caller[port]; i != NONE;
	     i = planner->duties.items[i].next_caller) {
		duty_path(planner->topology, &planner->duties.items[i], &path);
		vec_push(&plan->callers, path.addressing.inner_source);
	}
}

static void add_classes(const struct topology *topology, struct plan *plan)
{
	size_t count = plan->paths.count;

	for (int dscp = 0; dscp < 64; dscp++)
		for (size_t i = 0; topology->probes.classes >> dscp & 1 &&
				   dscp != MAX(topology->dscp, 0) && i < count;
		     i++)
			vec_push(&plan->paths, plan->paths.items[i])->addressing.dscp = dscp;
}

void planner_plan(const struct planner *planner, uint32_t host, struct plan *plan)
{
	const struct topology *topology = planner->topology;

	arena_reset(&plan->arena);
	plan->node = node_name(topology, host);
	plan->block_bits = topology->block_bits;
	plan->ports.count = plan->paths.count = plan->callers.count = plan->blocks.count = 0;
	plan->sweep_ns = planner->sweep.duration_ns;
	plan->id = planner->id;
	plan->prefixes.count = 0;
	vec_for_each(prefix, &planner->prefixes)
		vec_push(&plan->prefixes, *prefix);
	vec_for_each(block, &planner->blocks)
		vec_push(&plan->blocks, *block);
	for_each_cabled_port(port, topology, host) {
		const struct port_detail *detail = port_detail(topology, port);
		struct plan_port planned = { port_short_name(topology, port),
					     port_link(topology, port)->speed_bps,
					     .has_gateway = detail->has_gateway };

		memcpy(planned.gateway_mac, detail->gateway_mac, FP_MAC_LEN);
		vec_push(&plan->ports, planned);
		if (!port_is_host(topology, port_peer(topology, port)))
			add_port_paths(planner, port, plan);
	}
	add_classes(topology, plan);
}

int planner_find_host(const struct topology *topology, const char *name, uint32_t *host)
{
	char own[HOST_NAME_MAX + 1] = "";
	const char *meant;

	if (!name)
		gethostname(own, sizeof(own) - 1);
	name = name ? name : own;
	*host = topology_match_node(topology, name);
	if (*host == NONE && host_index_find(&topology->host_names, name) == HOST_AMBIGUOUS)
		return fail_input(
			"%s has several nodes called \"%s\"; give --node the whole name, with its domain",
			topology->file, name);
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
