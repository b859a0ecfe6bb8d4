/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The fabric's ports, each with its peer and with what has been read of it. */
#pragma once

#include "user/analysis/fleet/fleet.h"

struct graph_port {
	const char *name;
	uint32_t node;
	uint32_t peer;		    /* or NONE */
	uint64_t speed_bps;	    /* 0 if it is not known */
	const struct link_end *end; /* or NULL */
};

struct graph_node {
	const char *name;
	bool is_host;
	uint32_t tier;		    /* links from the nearest host, or NONE */
	uint32_t first, port_count; /* in `order` */
};

struct link_graph {
	struct names port_names, node_names;
	struct host_index switches;
	VEC(struct graph_port) ports;
	VEC(struct graph_node) nodes;
	uint32_t *order;     /* the ports by node, and by name within each, as on a front panel */
	size_t strangers;    /* switch ports that were read, and are no part of the fabric */
	size_t absurd;	     /* ends whose counters rose faster than their links could make them */
	struct arena *arena; /* names and ends last as long as this and the fleet */
};

/* `topology` may be NULL. The graph is left empty if no end has been read. */
void link_graph_make(struct link_graph *graph, const struct fleet *fleet,
		     const struct topology *topology, struct arena *arena);
void link_graph_free(struct link_graph *graph);

/* These return NONE if there is none. */
uint32_t graph_find_port(const struct link_graph *graph, const char *name);
uint32_t graph_find_node(const struct link_graph *graph, const char *name);
/* The port that the link names first, if the graph has that very link. */
uint32_t graph_find_link(const struct link_graph *graph, const struct link_name *link);

/* Whether a link's name begins with this port: the end nearer the hosts, or the only one known. */
bool graph_is_first_end(const struct link_graph *graph, uint32_t port);

#define for_each_port_of(port, graph, node)                                             \
	for (const uint32_t *port = (graph)->order + (graph)->nodes.items[node].first,  \
			    *port##_end = port + (graph)->nodes.items[node].port_count; \
	     port < port##_end; port++)

static inline const struct graph_port *graph_port(const struct link_graph *graph, uint32_t port)
{
	return &graph->ports.items[port];
}

static inline const struct graph_node *graph_owner(const struct link_graph *graph, uint32_t port)
{
	return &graph->nodes.items[graph->ports.items[port].node];
}

/* What has been read of a port, which may be NONE; or NULL. */
static inline const struct link_end *graph_end(const struct link_graph *graph, uint32_t port)
{
	return port == NONE ? NULL : graph->ports.items[port].end;
}

static inline const struct link_end *graph_far_end(const struct link_graph *graph, uint32_t port)
{
	return graph_end(graph, graph->ports.items[port].peer);
}

/* Whether either end of the port's link was down. */
static inline bool graph_link_was_down(const struct link_graph *graph, uint32_t port)
{
	const struct link_end *near = graph_end(graph, port), *far = graph_far_end(graph, port);

	return (near && near->down) || (far && far->down);
}
