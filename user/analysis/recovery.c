// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/recovery.h"

#include <math.h>

#include "user/analysis/describe.h"

/*
 * A link has recovered once it is proven to lose less than it did, within these limits. Ten seconds
 * of probes can prove the lower one.
 */
#define LEAST_PROOF 1e-3
#define MOST_PROOF 1e-2

static uint32_t find_node(const struct fleet *fleet, const char *name)
{
	return names_find(&fleet->node_names, name, strlen(name));
}

static bool node_is_well(const struct proof *proof, uint32_t node, double max_loss)
{
	const struct fleet *fleet = proof->fleet;
	uint32_t reporter;

	if (node == NONE)
		return false;
	reporter = fleet->nodes.items[node].reporter;
	if (reporter != NONE)
		return fleet->reporters.items[reporter].standing == STANDING_USED;
	/* No path over a troubled switch proves a link, so one clean link clears the switch too. */
	for_each_link_of(link, fleet, node)
		if (fleet->nodes.items[node].part != NONE && proof_is_clean(proof, *link, max_loss))
			return true;
	return false;
}

/* The ends are two ports; or two nodes, for a switch or an unknown segment. */
static bool link_is_well(const struct proof *proof, const struct link_name *link, double max_loss)
{
	const struct fleet *fleet = proof->fleet;

	if (is_port_name(link->ends[0]) && is_port_name(link->ends[1]))
		return proof_is_clean(proof, fleet_find_link(fleet, link->ends[0], link->ends[1]),
				      max_loss);
	return node_is_well(proof, find_node(fleet, link->ends[0]), max_loss) &&
	       node_is_well(proof, find_node(fleet, link->ends[1]), max_loss);
}

static bool is_about_fabric(const struct incident *incident)
{
	enum finding_kind kind;

	return incident_kind(incident, &kind) && finding_kinds[kind].subject == SUBJECT_FABRIC;
}

bool incident_has_recovered(const struct incident *incident, const struct proof *proof,
			    size_t fleet_size)
{
	double max_loss = incident->last_loss ? fmin(incident->last_loss, MOST_PROOF) : MOST_PROOF;

	max_loss = fmax(max_loss, LEAST_PROOF);
	/*
	 * Where no single part can be looked at, a fleet as large as the one that saw it must do.
	 */
	if (is_about_fabric(incident) ||
	    (!incident->node && !incident->link.ends[0] && !incident->links.count))
		return fleet_size >= incident->fleet_size;
	vec_for_each(link, &incident->links)
		if (!link_is_well(proof, link, max_loss))
			return false;
	if (incident->link.ends[0])
		return link_is_well(proof, &incident->link, max_loss);
	return incident->links.count ||
	       node_is_well(proof, find_node(proof->fleet, incident->node), max_loss);
}

static bool names_either_end(const struct link_name *link, const struct names *drained)
{
	return name_is_drained(drained, link->ends[0]) || name_is_drained(drained, link->ends[1]);
}

/* The worst finding that names the drained part, whatever its level. Congestion is no fault. */
static const struct finding *finding_about(const struct drain *drain, const findings_t *findings)
{
	CLEANUP(drains_free) struct drains alone = {};

	drains_add(&alone, drain);
	vec_for_each(finding, findings) {
		bool named = name_is_drained(&alone.names, finding->node) ||
			     name_is_drained(&alone.names, finding->port) ||
			     names_either_end(&finding->link, &alone.names);

		for (size_t i = 0; i < finding->link_count; i++)
			named |= names_either_end(&finding->links[i], &alone.names);
		if (named && finding->kind != KIND_link_congested && !finding->extra_rtt_ns)
			return finding;
	}
	return NULL;
}

static struct repair_proof prove_link(const struct proof *proof, uint32_t link, double max_loss)
{
	struct repair_proof result = { .verdict = REPAIR_UNPROBED, .bound.loss = 1 };

	if (link == NONE)
		return result;
	result.link = part_name(proof->fleet, link);
	result.bound = proof_bound(proof, link);
	if (result.bound.counts.sent)
		result.verdict = result.bound.loss <= max_loss ? REPAIR_PROVEN : REPAIR_UNPROVEN;
	return result;
}

struct repair_proof repair_prove(const struct drain *drain, const struct proof *proof,
				 const findings_t *findings, double max_loss)
{
	const struct finding *finding = finding_about(drain, findings);
	const struct fleet *fleet = proof->fleet;
	struct repair_proof worst = prove_link(proof, NONE, max_loss);
	uint32_t node;

	if (finding)
		return (struct repair_proof){ .verdict = REPAIR_FAULTY,
					      .bound.loss = 1,
					      .finding = finding };
	if (!drain->node)
		return prove_link(proof,
				  fleet_find_link(fleet, drain->link.ends[0], drain->link.ends[1]),
				  max_loss);
	node = find_node(fleet, drain->node);
	if (node == NONE)
		return worst;
	for_each_link_of(link, fleet, node) {
		struct repair_proof each = prove_link(proof, *link, max_loss);

		if (each.verdict != REPAIR_UNPROBED &&
		    (worst.verdict == REPAIR_UNPROBED || each.bound.loss > worst.bound.loss))
			worst = each;
	}
	return worst;
}

static bool reaches_back(const struct fleet *fleet, uint32_t path, uint64_t time_ms)
{
	const struct reporter *reporter = path_reporter(fleet, path);

	return reporter->time_ms < time_ms + MIN(reporter->window_ms, REPAIR_SHADOW_MS);
}

/* A link is in trouble now if every path over it is. Some may be so for another link's fault. */
static bool is_in_trouble(const struct fleet *fleet, uint32_t link, uint64_t since_ms)
{
	bool any = false;

	for_each_path_of(user, fleet, link) {
		const struct fleet_path *path = &fleet->paths.items[user->id];

		if (!path->trusted || path_reporter(fleet, user->id)->time_ms <= since_ms)
			continue;
		if (path->state < PATH_LOSSY)
			return false;
		any = true;
	}
	return any;
}

bool repair_is_in_window(const struct drain *drain, const struct fleet *fleet)
{
	uint32_t node = drain->node ? find_node(fleet, drain->node) : NONE;
	AUTO_VEC(uint32_t) links = {};
	bool reaches = false;

	if (!drain->node)
		vec_push(&links, fleet_find_link(fleet, drain->link.ends[0], drain->link.ends[1]));
	if (node != NONE)
		for_each_link_of(link, fleet, node)
			vec_push(&links, *link);
	vec_for_each(link, &links) {
		if (*link == NONE || !drain->proven || is_in_trouble(fleet, *link, drain->until_ms))
			return false;
		for_each_path_of(user, fleet, *link)
			reaches |= fleet->paths.items[user->id].lost &&
				   reaches_back(fleet, user->id, drain->until_ms);
	}
	return reaches;
}
