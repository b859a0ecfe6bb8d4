// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "selftests/sim/circuit.h"

#include <math.h>

#define SMALL_PROBE_BYTES 174
#define SWITCH_NS 600
#define LARGE_FRAME_NS 180 /* to serialise at 400G, on each link */
#define DETOUR_HOP_NS 900

static uint16_t exponentials[256]; /* in 256ths of the mean */

__attribute__((constructor)) static void fill_exponentials(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(exponentials); i++)
		exponentials[i] = (uint16_t)lround(-256 * log(((double)i + 0.5) / 256));
}

uint32_t exponential_ns(uint32_t mean_ns, uint8_t random)
{
	return (uint64_t)mean_ns * exponentials[random] / 256;
}

/* The ports that a probe leaves each node by. */
typedef VEC(uint32_t) egresses_t;

static uint32_t node_of(const struct topology *topology, const char *port)
{
	return topology->ports.items[topology_find_port(topology, port)].node;
}

/* By node: links from `target` through switches, plus one. The caller frees this. */
static uint32_t *distances_to(const struct topology *topology, uint32_t target)
{
	uint32_t *distances = xcalloc(topology->nodes.count, sizeof(*distances));
	AUTO_VEC(uint32_t) queue = {};

	distances[*vec_push(&queue, target)] = 1;
	for (size_t head = 0; head < queue.count; head++)
		for_each_cabled_port(port, topology, queue.items[head]) {
			uint32_t far = port_peer_node(topology, port);

			if (distances[far] || port_is_host(topology, port_peer(topology, port)))
				continue;
			distances[far] = distances[queue.items[head]] + 1;
			vec_push(&queue, far);
		}
	return distances;
}

/* ECMP, as rendezvous hashing over the next hops on shortest paths. */
static void route_by_hash(const struct topology *topology, uint32_t node, uint32_t target,
			  uint64_t flow, egresses_t *egresses)
{
	AUTO_FREE uint32_t *distances = distances_to(topology, target);

	while (node != target) {
		uint32_t best = NONE;

		for_each_cabled_port(port, topology, node)
			if (distances[port_peer_node(topology, port)] == distances[node] - 1 &&
			    (best == NONE || fp_mix(flow, port) > fp_mix(flow, best)))
				best = port;
		node = port_peer_node(topology, *vec_push(egresses, best));
	}
}

/* Returns how many of the egresses come before the reflector; all, if there is none. */
static size_t list_egresses(const struct topology *topology, const struct plan_path *path,
			    uint64_t flow, egresses_t *egresses)
{
	size_t outbound = SIZE_MAX;

	for (size_t hop = 0; hop < path->route_len; hop += path->route[hop] ? 2 : 1) {
		if (path->turn && hop == path->turn)
			outbound = egresses->count;
		if (path->route[hop])
			vec_push(egresses, topology_find_port(topology, path->route[hop]));
		else
			route_by_hash(topology, node_of(topology, path->route[hop - 1]),
				      node_of(topology, path->route[hop + 1]), fp_mix(flow, hop),
				      egresses);
	}
	return MIN(outbound, egresses->count);
}

static bool selects(const struct impairment *impairment, uint64_t what)
{
	return hash_unit(fp_mix(impairment->bursts.key, what)) < impairment->share;
}

/* `ingress` and `egress` are ports of the impaired switch. */
static bool selects_ports(const struct topology *topology, const struct impairment *impairment,
			  uint32_t ingress, uint32_t egress)
{
	if (impairment->selector == SELECT_TENANTS)
		return (port_peer_node(topology, ingress) ^ port_peer_node(topology, egress)) & 1;
	if (impairment->selector == SELECT_PORT_PAIRS)
		return selects(impairment, (uint64_t)ingress << 32 | egress);
	return true;
}

static void add_hazards(struct circuit *circuit, const struct fabric *fabric, uint32_t first,
			struct hazard hazard, const uint32_t *egress)
{
	const struct topology *topology = fabric->topology;

	for (uint32_t i = first; i != NONE; i = hazard.impairment->next) {
		hazard.impairment = &fabric->impairments.items[i];
		if (hazard.impairment->selector &&
		    !selects_ports(topology, hazard.impairment, port_peer(topology, egress[0]),
				   egress[1]))
			continue;
		circuit->by_flow |= hazard.impairment->selector == SELECT_FLOWS;
		vec_push(&circuit->hazards, hazard);
	}
}

static uint64_t flow_identity(const struct addressing *to)
{
	uint64_t hash = fp_mix(to->flow_label, to->source_port);

	return fp_mix_addr(fp_mix_addr(hash, &to->source), &to->destination);
}

void circuit_trace(struct circuit *circuit, const struct fabric *fabric,
		   const struct plan_path *path)
{
	const struct topology *topology = fabric->topology;
	uint64_t identity = fp_mix(fabric->key, flow_identity(&path->addressing));
	AUTO_VEC_FREE egresses_t egresses = {};
	size_t outbound = list_egresses(topology, path, identity, &egresses);

	*circuit = (struct circuit){ .identity = identity,
				     .switches = egresses.count - 1,
				     .reflector = NONE,
				     .renumber_ns = NEVER };
	if (path->turn) {
		circuit->switches -= outbound;
		circuit->reflector = node_of(topology, path->route[path->turn]);
		circuit->renumber_ns = fabric->hosts[circuit->reflector].boot_ns;
	}
	for (size_t i = 0; i < egresses.count; i++) {
		const uint32_t *egress = &egresses.items[i];
		struct hazard hazard = { .returning = i >= outbound, .at_sender = !i };

		add_hazards(circuit, fabric, fabric->at_port[*egress], hazard, egress);
		hazard.at_sender = false;
		add_hazards(circuit, fabric, fabric->at_node[port_peer_node(topology, *egress)],
			    hazard, egress);
	}
}

void circuit_trace_far_leaf(struct circuit *circuit, const struct fabric *fabric,
			    const struct plan_path *path, const struct fp_far_leaf_route *far)
{
	const struct topology *topology = fabric->topology;
	AUTO_FREE char *name = xasprintf(
		"%s:%s", node_name(topology, node_of(topology, path->route[3])), far->port);
	uint32_t egress = topology_find_port(topology, name);
	struct plan_path loop = *path;

	loop.addressing.destination = far->destination;
	loop.route[4] = port_name(topology, egress);
	loop.route[5] = port_name(topology, port_peer(topology, egress));
	loop.route_len = 6;
	for (size_t hop = loop.route_len; hop--;)
		loop.route[loop.route_len++] = loop.route[hop];
	circuit_trace(circuit, fabric, &loop);
}

void circuit_free(struct circuit *circuit)
{
	vec_free(&circuit->hazards);
}

static double frame_loss(const struct impairment *impairment, uint32_t bytes)
{
	if (!impairment->bit_error_rate)
		return impairment->loss;
	return 1 - (1 - impairment->loss) * pow(1 - impairment->bit_error_rate, 8.0 * bytes);
}

static void apply_hazard(struct conditions *now, struct hazard *hazard, struct activity activity)
{
	const struct impairment *impairment = hazard->impairment;

	now->delay_ns += (uint32_t)(activity.queue * (double)impairment->delay_ns);
	now->jitter_ns += (uint32_t)(activity.queue * (double)impairment->jitter_ns);
	if (!activity.dropping)
		return;
	hazard->loss[0] = frame_loss(impairment, SMALL_PROBE_BYTES);
	hazard->loss[1] = frame_loss(impairment, SIM_MTU);
	now->no_carrier |= impairment->no_carrier && hazard->at_sender;
	now->extra_hops += impairment->extra_hops;
	now->delay_ns += impairment->extra_hops * DETOUR_HOP_NS;
	if (impairment->extra_hops || impairment->no_carrier)
		now->diverted_by = impairment->cause;
}

static void update_conditions(struct circuit *circuit, const struct passage *passage)
{
	struct conditions *now = &circuit->now;
	double pass[2] = { 1, 1 };

	*now = (struct conditions){ .until_ns = NEVER, .flow = passage->flow };
	vec_for_each(hazard, &circuit->hazards) {
		struct activity activity = impairment_at(hazard->impairment, passage->time_ns);

		hazard->loss[0] = hazard->loss[1] = 0;
		now->until_ns = MIN(now->until_ns, activity.until_ns);
		if (hazard->impairment->selector != SELECT_FLOWS ||
		    selects(hazard->impairment, fp_mix(circuit->identity, passage->flow)))
			apply_hazard(now, hazard, activity);
		pass[0] *= 1 - hazard->loss[0];
		pass[1] *= 1 - hazard->loss[1];
	}
	now->loss[0] = (uint64_t)ldexp(1 - pass[0], 32);
	now->loss[1] = (uint64_t)ldexp(1 - pass[1], 32);
}

/* The hazard that drops a probe whose draw, out of 2^32, has fallen below the circuit's loss. */
static const struct hazard *find_culprit(const struct circuit *circuit, uint32_t draw, bool large)
{
	const struct hazard *hazard = circuit->hazards.items;
	double pass = 1 - hazard->loss[large];

	while (draw >= ldexp(1 - pass, 32))
		pass *= 1 - (++hazard)->loss[large];
	return hazard;
}

enum fate circuit_carry(struct circuit *circuit, struct fabric *fabric, struct passage *passage)
{
	const struct conditions *now = &circuit->now;
	uint32_t draw = passage->random;

	if (passage->time_ns >= now->until_ns || (circuit->by_flow && passage->flow != now->flow))
		update_conditions(circuit, passage);
	if (passage->time_ns >= circuit->renumber_ns) {
		circuit->replies = 0;
		circuit->renumber_ns = NEVER;
	}
	if (now->no_carrier || now->extra_hops)
		fabric->causes.items[now->diverted_by].probes_hit += passage->recorded;
	if (now->no_carrier)
		return FATE_NO_CARRIER;
	if (draw < now->loss[passage->large]) {
		const struct hazard *culprit = find_culprit(circuit, draw, passage->large);

		fabric->causes.items[culprit->impairment->cause].probes_hit += passage->recorded;
		circuit->replies += culprit->returning;
		return FATE_LOST;
	}
	passage->reply_seq = circuit->replies++;
	passage->hops = circuit->switches + now->extra_hops;
	passage->delay_ns = now->delay_ns + exponential_ns(now->jitter_ns, passage->random >> 32) +
			    circuit->switches * (SWITCH_NS + passage->large * LARGE_FRAME_NS);
	/* Queues are first in, first out. */
	circuit->last_return_ns =
		MAX(circuit->last_return_ns, passage->time_ns + passage->delay_ns);
	passage->delay_ns = circuit->last_return_ns - passage->time_ns;
	return FATE_RETURNS;
}
