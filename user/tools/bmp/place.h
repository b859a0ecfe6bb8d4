/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Which leaf each prefix is behind, as far as next hops tell, and which prefixes have moved. */
#pragma once

#include "user/fabric/topology.h"
#include "user/tools/bmp/rib.h"

struct leaf {
	const char *name; /* its next hop, if nothing names it */
	union fp_addr next_hop;
	uint32_t node; /* in the topology, or NONE */
	size_t prefixes;
};

/* Where one prefix is. */
struct place {
	bool held;
	uint32_t first, count; /* in `attachments`: several if multihomed, none if hidden */
};

/* A prefix behind a leaf. */
struct attachment {
	uint32_t leaf;
	uint32_t port; /* the host's, if the next hop is that; or NONE */
};

struct move {
	uint32_t prefix;
	uint32_t from, to; /* leaves */
	uint64_t time_ms;
};

struct placement {
	const struct rib *rib;
	const struct topology *topology; /* or NULL */
	struct names leaf_names;
	VEC(struct leaf) leaves;
	struct place *places; /* by prefix */
	VEC(struct attachment) attachments;
	VEC(struct move) moves;
	size_t held, placed;
};

/* Places every prefix of a finished rib. `topology` may be NULL; both must outlive the result. */
void placement_make(const struct rib *rib, const struct topology *topology,
		    struct placement *placement);
void placement_free(struct placement *placement);

/* The longest prefix held that has the address, other than a default route; or NONE. */
uint32_t placement_find(const struct placement *placement, const union fp_addr *address);
/* The topology's node of that name, with or without a domain; or NONE. */
uint32_t placement_node(const struct placement *placement, const char *name);
/* The switch that the topology has the port's addresses behind, or NONE. */
uint32_t port_leaf(const struct topology *topology, uint32_t port);

/* The `i`th leaf that the prefix is behind. */
static inline const struct leaf *place_leaf(const struct placement *placement, uint32_t prefix,
					    size_t i)
{
	const struct attachment *attachment =
		&placement->attachments.items[placement->places[prefix].first + i];

	return &placement->leaves.items[attachment->leaf];
}
