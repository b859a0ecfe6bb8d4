// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/link/graph.h"

/* A switch refreshes its counters about once a second, so a rise may be of a longer time. */
#define COUNTER_LAG_S 2
#define LEAST_FRAME_BITS 672
#define PRIORITIES 8
#define MOST_EVENTS_PER_S 100

uint32_t graph_find_port(const struct link_graph *graph, const char *name)
{
	return names_find(&graph->port_names, name, strlen(name));
}

uint32_t graph_find_node(const struct link_graph *graph, const char *name)
{
	return names_find(&graph->node_names, name, strcspn(name, ":"));
}

uint32_t graph_find_link(const struct link_graph *graph, const struct link_name *link)
{
	uint32_t port = link->ends[0] ? graph_find_port(graph, link->ends[0]) : NONE;

	if (port == NONE || graph_port(graph, port)->peer == NONE)
		return NONE;
	return graph_port(graph, port)->peer == graph_find_port(graph, link->ends[1]) ? port : NONE;
}

bool graph_is_first_end(const struct link_graph *graph, uint32_t port)
{
	uint32_t peer = graph_port(graph, port)->peer;

	if (peer == NONE)
		return true;
	if (graph_owner(graph, port)->tier != graph_owner(graph, peer)->tier)
		return graph_owner(graph, port)->tier < graph_owner(graph, peer)->tier;
	return port < peer;
}

/* `name` must outlive the findings. */
static uint32_t add_port(struct link_graph *graph, const char *name, bool of_host)
{
	uint32_t port = names_add(&graph->port_names, name, strlen(name)), node;
	size_t len = strcspn(name, ":");

	if (port < graph->ports.count)
		return port;
	node = names_add(&graph->node_names, name, len);
	if (node == graph->nodes.count) {
		vec_push(&graph->nodes, { arena_text(graph->arena, name, len), of_host, NONE });
		if (!of_host)
			host_index_add(&graph->switches, graph->nodes.items[node].name, node);
	}
	graph->nodes.items[node].port_count++;
	vec_push(&graph->ports, { name, node, NONE });
	return port;
}

static void join(struct link_graph *graph, uint32_t one, uint32_t other, uint64_t speed_bps)
{
	struct graph_port *a = &graph->ports.items[one], *b = &graph->ports.items[other];

	if (a->peer == NONE && b->peer == NONE && one != other) {
		a->peer = other;
		b->peer = one;
	}
	if (a->peer == other)
		a->speed_bps = b->speed_bps = speed_bps;
}

static uint32_t add_probed_port(struct link_graph *graph, const struct fleet *fleet, uint32_t port)
{
	return add_port(graph, names_text(&fleet->port_names, port),
			fleet->nodes.items[fleet->ports.items[port].node].part == NONE);
}

static void add_links(struct link_graph *graph, const struct fleet *fleet,
		      const struct topology *topology)
{
	for (size_t i = 0; topology && i < topology->links.count; i++) {
		const struct topo_link *link = &topology->links.items[i];
		uint32_t ends[2];

		for (int end = 0; end < 2; end++)
			ends[end] = add_port(graph, port_name(topology, link->ends[end]),
					     port_is_host(topology, link->ends[end]));
		join(graph, ends[0], ends[1], link->speed_bps);
	}
	vec_for_each(part, &fleet->parts) {
		uint32_t one;

		if (part->kind != PART_LINK)
			continue;
		one = add_probed_port(graph, fleet, part->ends[0]);
		join(graph, one, add_probed_port(graph, fleet, part->ends[1]),
		     graph_port(graph, one)->speed_bps);
	}
	/* The declared far end of a stray cable is another link's, and must not be blamed. */
	vec_for_each(wire, &fleet->wires) {
		uint32_t port = wire->miscabled ? graph_find_port(graph, wire->port) : NONE;

		if (port != NONE && graph_port(graph, port)->peer != NONE)
			graph->ports.items[TAKE(graph->ports.items[port].peer, NONE)].peer = NONE;
	}
}

static uint32_t find_switch(const struct link_graph *graph, const struct topology *topology,
			    const struct link_end *end)
{
	AUTO_FREE char *name = xasprintf("%.*s", (int)strcspn(end->port, ":"), end->port);
	uint32_t node = NONE;
	union fp_addr agent;

	if (topology && end->agent && !parse_address(end->agent, &agent, NULL))
		node = topology_find_agent(topology, &agent);
	if (node != NONE)
		return graph_find_node(graph, node_name(topology, node));
	node = host_index_find(&graph->switches, name);
	return node == HOST_AMBIGUOUS ? NONE : node;
}

/* A switch's own name for a port goes before its ifIndex, which a reboot may change. */
static uint32_t find_switch_port(const struct link_graph *graph, const struct topology *topology,
				 const struct link_end *end)
{
	uint32_t node = find_switch(graph, topology, end), port;
	AUTO_FREE char *name = NULL;

	if (node == NONE)
		return NONE;
	name = xasprintf("%s%s", graph->nodes.items[node].name, strchr(end->port, ':'));
	port = graph_find_port(graph, name);
	if (port != NONE || !topology || !end->ifindex)
		return port;
	node = topology_find_node(topology, graph->nodes.items[node].name);
	if (node == NONE)
		return NONE;
	for_each_cabled_port(each, topology, node)
		if (port_detail(topology, each)->ifindex == end->ifindex)
			return graph_find_port(graph, port_name(topology, each));
	return NONE;
}

static uint32_t place_end(struct link_graph *graph, const struct topology *topology,
			  const struct link_end *end)
{
	uint32_t port;

	if (end->source == END_HOST)
		return add_port(graph, end->port, true);
	port = find_switch_port(graph, topology, end);
	/*
	 * Whoever sends us sFlow is of the fabric. A Prometheus may know all of a site's switches.
	 */
	if (port == NONE && !topology && end->source == END_SFLOW)
		return add_port(graph, end->port, false);
	graph->strangers += port == NONE;
	return port;
}

static double most_per_second(enum link_counter counter, double bps)
{
	switch (counter) {
	case LINK_rx_bytes:
	case LINK_tx_bytes:
		return 1.1 * bps / 8;
	case LINK_corrected_bits:
	case LINK_symbol_errors:
		return bps / 10;
	case LINK_pausing_us:
	case LINK_paused_us:
		return PRIORITIES * 1e6;
	case LINK_link_downs:
	case LINK_storms:
		return MOST_EVENTS_PER_S;
	case LINK_discards:
		/* What many ports send to this one may be discarded here. */
		return 64 * bps / LEAST_FRAME_BITS;
	default:
		return bps / LEAST_FRAME_BITS;
	}
}

static bool is_absurd(const struct link_end *end, uint64_t speed_bps)
{
	double seconds = (double)end->recent_ms / 1e3 + COUNTER_LAG_S;
	double bps = (double)(speed_bps ? speed_bps : MAX_SPEED_BPS);

	for (enum link_counter counter = 0; counter < LINK_COUNTER_COUNT; counter++)
		if ((double)end_count(end, counter) > seconds * most_per_second(counter, bps))
			return true;
	return false;
}

static struct link_end *editable(struct link_graph *graph, const struct link_end *end)
{
	return memcpy(arena_alloc(graph->arena, sizeof(*end)), end, sizeof(*end));
}

/* Orders the readings that several snapshots of a period have of one port. */
static double badness(const struct link_end *end)
{
	double sum = !!end->recent_ms + 1e3 * light_is_out_of_line(&end->light, SCRUTINY_ALONE);

	for (enum link_counter counter = LINK_nearly_lost_codewords; counter <= LINK_storms;
	     counter++)
		sum += end_rate(end, counter) * (counter <= LINK_link_downs ? 1e4 : 1);
	return sum;
}

/* Gives one source's reading of a port what only another source has. */
static const struct link_end *completed(struct link_graph *graph, const struct link_end *best,
					const struct link_end *other)
{
	struct link_end *end = editable(graph, best);

	for (enum link_counter counter = 0; end->recent_ms && counter < LINK_COUNTER_COUNT;
	     counter++)
		if (!end_knows(end, counter) && end_knows(other, counter))
			end->recent[counter] = (uint64_t)MIN(
				end_rate(other, counter) * (double)end->recent_ms / 1e3, 1e18);
	end->down |= other->down;
	if (!end->weakest_rx_nw) {
		end->light = other->light;
		end->weakest_rx_nw = other->weakest_rx_nw;
	}
	if (!end->serial)
		end->serial = other->serial;
	if (!end->feed_count) {
		end->feeds = other->feeds;
		end->feed_count = other->feed_count;
	}
	return end;
}

static void attach_end(struct link_graph *graph, uint32_t id, const struct link_end *end)
{
	struct graph_port *port = &graph->ports.items[id];
	const struct link_end *other = port->end;

	if (end->speed_bps)
		port->speed_bps = end->speed_bps;
	/* One absurd count shows that the device's counters jumped, so none of them is believed. */
	if (is_absurd(end, port->speed_bps)) {
		struct link_end *uncounted = editable(graph, end);

		uncounted->recent_ms = 0;
		end = uncounted;
		graph->absurd++;
	}
	if (other && badness(other) > badness(end)) {
		other = end;
		end = port->end;
	}
	port->end = other && other->source != end->source ? completed(graph, end, other) : end;
}

static int by_node_and_name(const void *first, const void *second, void *graph)
{
	const struct graph_port *a = graph_port(graph, *(const uint32_t *)first);
	const struct graph_port *b = graph_port(graph, *(const uint32_t *)second);

	return a->node != b->node ? COMPARE(a->node, b->node) : strverscmp(a->name, b->name);
}

static void index_ports(struct link_graph *graph)
{
	uint32_t first = 0;

	graph->order = xcalloc(graph->ports.count + 1, sizeof(*graph->order));
	for (uint32_t id = 0; id < graph->ports.count; id++) {
		struct graph_port *port = &graph->ports.items[id];

		graph->order[id] = id;
		if (!port->speed_bps && port->peer != NONE)
			port->speed_bps = graph_port(graph, port->peer)->speed_bps;
	}
	qsort_r(graph->order, graph->ports.count, sizeof(*graph->order), by_node_and_name, graph);
	vec_for_each(node, &graph->nodes) {
		node->first = first;
		first += node->port_count;
	}
}

static void find_tiers(struct link_graph *graph)
{
	struct graph_node *nodes = graph->nodes.items;
	AUTO_VEC(uint32_t) queue = {};

	for (uint32_t node = 0; node < graph->nodes.count; node++)
		if (nodes[node].is_host)
			nodes[*vec_push(&queue, node)].tier = 0;
	for (size_t head = 0; head < queue.count; head++) {
		uint32_t node = queue.items[head];

		for_each_port_of(port, graph, node) {
			uint32_t peer = graph_port(graph, *port)->peer;

			if (peer != NONE && graph_owner(graph, peer)->tier == NONE)
				nodes[*vec_push(&queue, graph_port(graph, peer)->node)].tier =
					nodes[node].tier + 1;
		}
	}
}

static bool is_current(const struct fleet *fleet, uint32_t reporter)
{
	return reporter == NONE || fleet->reporters.items[reporter].standing == STANDING_USED ||
	       fleet->reporters.items[reporter].standing == STANDING_EARLIER;
}

void link_graph_make(struct link_graph *graph, const struct fleet *fleet,
		     const struct topology *topology, struct arena *arena)
{
	*graph = (struct link_graph){ .arena = arena };
	if (!fleet->link_ends.count)
		return;
	add_links(graph, fleet, topology);
	vec_for_each(entry, &fleet->link_ends) {
		uint32_t port = is_current(fleet, entry->reporter) ?
					place_end(graph, topology, &entry->end) :
					NONE;

		if (port != NONE)
			attach_end(graph, port, &entry->end);
	}
	index_ports(graph);
	find_tiers(graph);
}

void link_graph_free(struct link_graph *graph)
{
	names_free(&graph->port_names);
	names_free(&graph->node_names);
	host_index_free(&graph->switches);
	vec_free(&graph->ports);
	vec_free(&graph->nodes);
	free(TAKE(graph->order, NULL));
}
