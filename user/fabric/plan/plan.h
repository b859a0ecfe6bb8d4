/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What one node is to probe. It is all that `attach` needs, and what `plan --out` stores. */
#pragma once

#include "maps/address.h"
#include "maps/far_leaf.h"
#include "maps/reflector.h"
#include "user/fabric/route.h"
#include "user/lib/arena.h"
#include "user/lib/output/json.h"
#include "user/lib/vec.h"

#define PLAN_FORMAT "fabprobe-plan"
#define PLAN_VERSION 1
#define PLAN_MAX_PERIOD 1000
#define PLAN_MAX_SEGMENTS 4
/* Half of the reflector's room; the rest is for --reflect. */
#define PLAN_MAX_PREFIXES (FP_REFLECT_PREFIXES / 2)
/* For a plan of a release that traced no routes. */
#define DEFAULT_SWEEP_NS (120 * FP_NS_PER_S)
/* Self-probes share one, so that a port's all come back through one receive queue. */
#define PROBE_SOURCE_PORT 8621

struct plan_port {
	const char *name; /* of the interface */
	uint64_t speed_bps;
	uint8_t gateway_mac[FP_MAC_LEN];
	bool has_gateway;
};

/* IP [SRH] [IPv6] UDP. */
struct addressing {
	union fp_addr source;
	union fp_addr destination;
	union fp_addr segments[PLAN_MAX_SEGMENTS]; /* after the destination, in travel order */
	/* As the receiver will see them; for a bare probe they go only into the checksum. */
	union fp_addr inner_source;
	union fp_addr inner_destination;
	union fp_addr return_carrier; /* asked of a reflector, unless it is zero */
	uint32_t flow_label;
	uint16_t source_port;
	uint8_t segment_count;
	uint8_t dscp;
	bool bare;
	bool oam;
};

struct plan_path {
	uint32_t port;	 /* index into the plan's */
	uint32_t period; /* in intervals */
	/* A leaf path's period while its port loses no probe; or 0. */
	uint32_t quiet_period;
	const char *route[FP_MAX_ROUTE];
	size_t route_len;
	/* The switch that it turns at, beyond parallel links that it cannot choose among. */
	const char *via;
	uint8_t turn; /* where in the route a reflector's reply starts; 0 for a self-probe */
	bool standby; /* a slow path that keeps its links covered while other hosts are off */
	struct addressing addressing;
	/* The leaves that some more of an uplink's probes go on to, one after another. */
	struct fp_far_leaf_route *far_leaves;
	size_t far_leaf_count;
};

struct plan_prefix {
	union fp_addr address;
	uint8_t len; /* counts from the top of the 128 bits, also for IPv4 */
};

/* Names belong to the topology it was made from, or else to the arena. */
struct plan {
	const char *node;
	VEC(struct plan_port) ports;
	VEC(struct plan_path) paths;
	VEC(union fp_addr) callers;	  /* the peers that will probe this node's reflector */
	VEC(union fp_addr) blocks;	  /* of the fabric's SIDs */
	VEC(struct plan_prefix) prefixes; /* of the routed hosts, which its reflector answers */
	uint32_t block_bits;
	uint64_t sweep_ns; /* in which every route is traced; 0 if the plan does not say */
	uint64_t id;	   /* the same for all plans of one routed fabric; else 0 */
	struct arena arena;
};

void plan_free(struct plan *plan);
/* The first path that leaves by the port, given as "node:port", to that destination; or NULL. */
struct plan_path *plan_find_path(const struct plan *plan, const char *port,
				 const union fp_addr *destination);

/* Writes the plan's paths as elements of a list that is open. */
void plan_write_paths(const struct plan *plan, struct json *json);
/* Writes all but the paths, as keys of an object that is open. */
void plan_write_header(const struct plan *plan, struct json *json);
int plan_read(const char *path, struct plan *plan);

/* Whether it is a self-probe with SIDs, out and back over two known links. */
static inline bool plan_path_takes_far_leaves(const struct plan_path *path)
{
	return path->route_len == 8 && !path->turn && route_turns_at(path->route, 8, 4) &&
	       !addr_is_ipv4(&path->addressing.destination);
}

/* The `nth` of a path's variants, which switches hash differently. */
static inline void addressing_vary(struct addressing *addressing, uint32_t nth)
{
	addressing->source_port = PROBE_SOURCE_PORT + nth;
	addressing->flow_label = nth;
}
