// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/impact.h"

#include "user/model/incident.h"

bool finding_has_impact(const struct finding *finding)
{
	if (finding->link.ends[0] || finding->link_count)
		return true;
	return finding->node && finding_kinds[finding->kind].subject == SUBJECT_SWITCH;
}

static void list_hosts(const struct topology *topology, struct impact *impact)
{
	AUTO_FREE bool *served = xcalloc(topology->nodes.count, sizeof(*served));

	vec_for_each(loss, &impact->effect.losses) {
		served[loss->node] = true;
		if (topology->nodes.items[loss->node].role == ROLE_HOST)
			continue;
		for_each_cabled_port(port, topology, loss->node)
			served[port_peer_node(topology, port)] = true;
	}
	for (uint32_t node = 0; node < topology->nodes.count; node++)
		if (served[node] && topology->nodes.items[node].role == ROLE_HOST)
			vec_push(&impact->hosts, node);
}

void impact_assess(const struct topology *topology, const findings_t *findings,
		   const struct finding *finding, struct impact *impact)
{
	CLEANUP(drains_free) struct drains dead = {};
	CLEANUP(drains_free) struct drains parts = {};

	vec_for_each(other, findings)
		if (other != finding && other->harm == 1 && finding_has_impact(other))
			drains_add_blamed(&dead, other, (struct drain){});
	drains_add_blamed(&parts, finding, (struct drain){});
	capacity_assess(topology, &dead.names, &parts.names, DEFAULT_MIN_SHARE, &impact->effect);
	list_hosts(topology, impact);
}

void impact_free(struct impact *impact)
{
	drain_effect_free(&impact->effect);
	vec_free(&impact->hosts);
}
