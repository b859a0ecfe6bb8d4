/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The ports whose counters showed an incident. Probes cannot see such a fault, so it is hidden, and
 * not gone, while one of those ports goes unread. Errors stick to the database.
 */
#pragma once

#include "user/analysis/link/graph.h"
#include "user/lib/database.h"

/* The caller sets the fleet and the topology, which may be NULL. The graph is made when needed. */
struct counter_check {
	const struct fleet *fleet;
	const struct topology *topology;
	struct link_graph graph;
	bool has_graph;
	struct arena arena;
};

void incident_add_counted_ports(struct database *journal, uint64_t id,
				const struct finding *finding);
/* Returns a port of the incident's that the fleet has no recent reading of, or NULL. */
const char *incident_unread_port(struct database *journal, uint64_t id,
				 struct counter_check *check);
void counter_check_free(struct counter_check *check);
