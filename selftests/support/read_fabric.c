// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "selftests/support/read_fabric.h"

#include <stdio.h>

struct builder {
	struct topology *topology;
	VEC(uint32_t) port_counts;
};

static uint32_t next_port(struct builder *self, enum role role, const char *kind, uint32_t number)
{
	char name[32];
	uint32_t node;

	snprintf(name, sizeof(name), "%s%u", kind, number + 1);
	node = topology_add_node(self->topology, name, strlen(name));
	self->topology->nodes.items[node].role = role;
	while (node >= self->port_counts.count)
		vec_push(&self->port_counts, 0);
	snprintf(name, sizeof(name), "p%u", ++self->port_counts.items[node]);
	return topology_add_port(self->topology, node, name);
}

static void cable(struct builder *self, enum role lower_role, uint32_t lower, uint32_t upper)
{
	static const char *const kinds[ROLE_COUNT] = { [ROLE_HOST] = "h",
						       [ROLE_LEAF] = "leaf",
						       [ROLE_SPINE] = "spine",
						       [ROLE_SWITCH] = "core" };
	struct topo_link link = { .speed_bps = READ_SPEED_BPS };

	link.ends[0] = next_port(self, lower_role, kinds[lower_role], lower);
	link.ends[1] = next_port(self, lower_role + 1, kinds[lower_role + 1], upper);
	topology_add_link(self->topology, &link);
}

static void add_end(struct read_fabric *fabric, uint32_t port)
{
	bool is_host = port_is_host(fabric->topology, port);
	struct link_end *end = vec_push(&fabric->snapshot.link_ends,
					link_end_named(port_name(fabric->topology, port),
						       is_host ? END_HOST : END_PROMETHEUS));

	end->speed_bps = READ_SPEED_BPS;
	end->recent_ms = READ_WINDOW_MS;
	end->recent[LINK_lost_codewords] = end->recent[LINK_fcs_errors] = 0;
	end->recent[LINK_link_downs] = 0;
	end->serial = arena_printf(&fabric->snapshot.arena, "SN%u", port);
	/* The warnings are at -6 and 5 dBm received, and -3 and 5 dBm sent. */
	end->light = (struct fp_light){ .low = { 251000, 501000, 20000 },
					.high = { 3162000, 3162000, 120000 },
					.temperature_mc = 50000,
					.high_temperature_mc = 70000 };
	for (size_t lane = 0; lane < 4; lane++) {
		end->light.now[FP_GAUGE_RX][lane] = 1200000;
		end->light.now[FP_GAUGE_TX][lane] = 1500000;
		end->light.now[FP_GAUGE_BIAS][lane] = 60000;
	}
}

void read_fabric_make(struct read_fabric *fabric, struct read_shape shape)
{
	struct builder self = { topology_new("test") };

	*fabric = (struct read_fabric){
		self.topology,
		{ .node = "h1", .time_ms = 1798000000000, .window_ms = READ_WINDOW_MS },
	};
	for (uint32_t host = 0; host < shape.pods * shape.leaves * shape.hosts; host++)
		cable(&self, ROLE_HOST, host, host / shape.hosts);
	for (uint32_t leaf = 0; leaf < shape.pods * shape.leaves; leaf++)
		for (uint32_t spine = 0; spine < shape.spines; spine++)
			cable(&self, ROLE_LEAF, leaf, leaf / shape.leaves * shape.spines + spine);
	for (uint32_t spine = 0; spine < shape.pods * shape.spines; spine++)
		for (uint32_t core = 0; core < shape.cores; core++)
			cable(&self, ROLE_SPINE, spine, spine % shape.spines * shape.cores + core);
	topology_finish(self.topology);
	vec_free(&self.port_counts);
	for (uint32_t port = 0; port < self.topology->ports.count; port++)
		add_end(fabric, port);
}

void read_fabric_free(struct read_fabric *fabric)
{
	report_free(&fabric->report);
	fleet_free(&fabric->fleet);
	snapshot_free(&fabric->snapshot);
	topology_free(&fabric->topology);
}

struct link_end *read_end(struct read_fabric *fabric, const char *port)
{
	return &fabric->snapshot.link_ends.items[topology_find_port(fabric->topology, port)];
}

const findings_t *read_fabric_report(struct read_fabric *fabric)
{
	report_free(&fabric->report);
	fabric->report = (struct report){};
	fleet_free(&fabric->fleet);
	fleet_add(&fabric->fleet, &fabric->snapshot);
	fleet_finish(&fabric->fleet);
	report_make(&fabric->fleet,
		    &(struct report_options){ fabric->topology, .min_loss = DEFAULT_MIN_LOSS,
					      .one_node = true },
		    &fabric->report);
	return &fabric->report.findings;
}
