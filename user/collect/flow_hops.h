/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The switches that a flow crosses, and their names as the collector's tables have them. */
#pragma once
#include "maps/maps.h"
#include "user/model/incast.h"

/* Fills in the hops of a flow that sFlow has sampled, from the source on. */
void incast_trace(const struct fp_maps *maps, struct incast_flow *flow, struct arena *arena);
/* These return NULL where neither the topology nor the switch has given a name. */
const char *agent_node_name(const struct fp_maps *maps, const union fp_addr *agent,
			    struct arena *arena);
const char *agent_port_name(const struct fp_maps *maps, const union fp_addr *agent,
			    uint32_t ifindex, struct arena *arena);
