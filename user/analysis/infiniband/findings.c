// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/infiniband/findings.h"

#include <string.h>

/* One fault must not raise an alert for each port of a fabric. */
#define PORTS_LISTED 16
/* A manager's sweep takes a port out of INIT well within this. */
#define STUCK_MS 60000

struct finding ib_port_finding(const struct ib_judge *judge, const struct ib_port *port,
			       struct finding finding)
{
	finding.port = port->name;
	finding.node = arena_text(judge->arena, port->name, strcspn(port->name, ":"));
	return finding;
}

const char *ib_fabric_node(const struct ib_judge *judge, uint32_t fabric)
{
	return arena_printf(judge->arena, "fabric-%s",
			    format_guid(judge->fabrics->list.items[fabric].id).text);
}

void ib_add_each(const struct ib_judge *judge, findings_t *each)
{
	if (each->count > PORTS_LISTED) {
		struct finding all = each->items[0];

		vec_for_each(finding, each)
			all = finding->level < all.level ? *finding : all;
		all.message = arena_printf(judge->arena, "%s; the same holds for %s more ports",
					   all.message, format_count(each->count - 1).text);
		all.node = IB_EVERYWHERE;
		all.port = NULL;
		each->items[0] = all;
		each->count = 1;
	}
	vec_for_each(finding, each)
		findings_add(judge->findings, *finding);
	vec_free(each);
}

static bool judge_init(const struct ib_judge *judge, const struct ib_observation *seen,
		       struct finding *finding)
{
	const struct ib_port *port = seen->port;
	bool stuck = port->init_since_ms && port->init_since_ms + STUCK_MS <= seen->time_ms;

	if (port->state != IB_STATE_INIT)
		return false;
	*finding = (struct finding){
		.level = stuck ? LEVEL_FAIL : LEVEL_WARN,
		.kind = KIND_ib_port_init,
		.message = arena_printf(judge->arena,
					"%s has a link, but is %s: no subnet manager has set it up",
					port->name,
					stuck ? arena_printf(judge->arena, "stuck in INIT since %s",
							     format_utc(port->init_since_ms).text) :
						"in INIT"),
		.since_ms = port->init_since_ms
	};
	return true;
}

/* Unused ports are common, so only one that was named is missed. */
static bool judge_down(const struct ib_judge *judge, const struct ib_observation *seen,
		       struct finding *finding)
{
	const struct ib_port *port = seen->port;

	if (port->state > IB_STATE_DOWN || !port->expected_fabric || !port->expected_up)
		return false;
	*finding = (struct finding){
		.level = LEVEL_FAIL,
		.kind = KIND_ib_port_down,
		.message =
			arena_printf(judge->arena, "%s is meant to be on fabric %s, and %s",
				     port->name, port->expected_fabric,
				     port->state ? "is down" : "is no InfiniBand port of that node")
	};
	return true;
}

static bool judge_master(const struct ib_judge *judge, const struct ib_observation *seen,
			 struct finding *finding)
{
	const struct ib_port *port = seen->port;

	if (port->answer == IB_NOT_ASKED || port->master)
		return false;
	*finding = (struct finding){ .level = LEVEL_FAIL,
				     .kind = KIND_ib_no_master,
				     .message = arena_printf(
					     judge->arena, "%s is up, but %s", port->name,
					     port->answer == IB_NO_ANSWER ?
						     "its subnet manager does not answer" :
						     "its subnet manager is not the master") };
	return true;
}

static void judge_ports(const struct ib_judge *judge,
			bool (*test)(const struct ib_judge *, const struct ib_observation *,
				     struct finding *))
{
	findings_t each = {};
	struct finding finding;

	vec_for_each(seen, &judge->fabrics->observations)
		if (test(judge, seen, &finding))
			vec_push(&each, ib_port_finding(judge, seen->port, finding));
	ib_add_each(judge, &each);
}

static void judge_fabric(const struct ib_judge *judge, uint32_t id)
{
	const struct ib_fabric *fabric = &judge->fabrics->list.items[id];
	const struct ib_port *best = fabric->best->port;
	const struct ib_port *changed = fabric->changed ? fabric->changed->port : NULL;

	if (best->answer == IB_ALL_MANAGERS && best->master && !fabric->standbys)
		findings_add(
			judge->findings,
			(struct finding){
				.level = LEVEL_WARN,
				.kind = KIND_ib_no_standby,
				.message = arena_printf(
					judge->arena,
					"fabric %s has no standby subnet manager behind its master, %s",
					format_guid(fabric->id).text,
					format_guid(best->master).text),
				.node = ib_fabric_node(judge, id) });
	if (changed && changed->change_ms + IB_HOUR_MS > fabric->changed->time_ms)
		findings_add(
			judge->findings,
			(struct finding){
				.level = LEVEL_WARN,
				.kind = KIND_ib_failover,
				.message = arena_printf(
					judge->arena,
					"fabric %s changed its master from %s to %s, noticed at %s; %s change%s in the last day",
					format_guid(fabric->id).text,
					format_guid(changed->previous_master).text,
					changed->master ?
						arena_strdup(judge->arena,
							     format_guid(changed->master).text) :
						"another",
					format_utc(changed->change_ms).text,
					format_count(changed->changes).text,
					plural(changed->changes)),
				.node = ib_fabric_node(judge, id),
				.since_ms = changed->change_ms });
}

/* Returns a master other than `master` that the port has or lists, or 0. */
static uint64_t rival_of(const struct ib_port *port, uint64_t master)
{
	if (port->master && port->master != master)
		return port->master;
	for (size_t i = 0; i < port->manager_count; i++)
		if (port->managers[i].role == IB_ROLE_MASTER && port->managers[i].guid != master)
			return port->managers[i].guid;
	return 0;
}

static void judge_agreement(const struct ib_judge *judge)
{
	uint32_t reported = NONE;

	vec_for_each(seen, &judge->fabrics->observations) {
		const struct ib_fabric *fabric;
		uint64_t rival;

		if (seen->fabric == NONE || seen->fabric == reported)
			continue;
		fabric = &judge->fabrics->list.items[seen->fabric];
		rival = rival_of(seen->port, fabric->best->port->master);
		if (!rival || !fabric->best->port->master)
			continue;
		reported = seen->fabric;
		findings_add(
			judge->findings,
			(struct finding){
				.level = LEVEL_FAIL,
				.kind = KIND_ib_master_disagreement,
				.message = arena_printf(
					judge->arena,
					"fabric %s has two masters: %s sees %s, and %s sees %s",
					format_guid(fabric->id).text, fabric->best->port->name,
					format_guid(fabric->best->port->master).text,
					seen->port->name, format_guid(rival).text),
				.node = ib_fabric_node(judge, seen->fabric) });
	}
}

/* A node with ports on two fabrics of one prefix, by that prefix's number in `prefixes`. */
static void find_straddlers(const struct ib_judge *judge, struct names *prefixes,
			    const char **straddlers)
{
	CLEANUP(names_free) struct names keys = {};
	AUTO_FREE uint32_t *fabrics = xcalloc(judge->fabrics->observations.count, sizeof(*fabrics));

	vec_for_each(seen, &judge->fabrics->observations) {
		size_t known = keys.texts.count;
		int len = (int)strcspn(seen->port->name, ":");
		const char *key;
		uint32_t prefix, id;

		if (seen->fabric == NONE)
			continue;
		prefix = names_add(
			prefixes,
			(const char *)&judge->fabrics->list.items[seen->fabric].subnet_prefix,
			sizeof(uint64_t));
		key = arena_printf(&keys.arena, "%u %.*s", prefix, len, seen->port->name);
		id = names_add(&keys, key, strlen(key));
		if (id == known)
			fabrics[id] = seen->fabric;
		else if (fabrics[id] != seen->fabric && !straddlers[prefix])
			straddlers[prefix] = arena_text(judge->arena, seen->port->name, len);
	}
}

static void judge_prefixes(const struct ib_judge *judge)
{
	size_t count = judge->fabrics->list.count;
	AUTO_FREE const char **straddlers = xcalloc(count, sizeof(*straddlers));
	AUTO_FREE struct sharers {
		const struct ib_fabric *first, *second;
		size_t count;
	} *sharers = xcalloc(count, sizeof(*sharers));
	CLEANUP(names_free) struct names prefixes = {};

	find_straddlers(judge, &prefixes, straddlers);
	vec_for_each(fabric, &judge->fabrics->list) {
		struct sharers *of = &sharers[names_add(
			&prefixes, (const char *)&fabric->subnet_prefix, sizeof(uint64_t))];

		if (fabric->subnet_prefix && of->count++ < 2)
			*(of->first ? &of->second : &of->first) = fabric;
	}
	for (size_t i = 0; i < count; i++) {
		const struct sharers *of = &sharers[i];

		if (!of->first || !of->second)
			continue;
		findings_add(
			judge->findings,
			(struct finding){
				.level = straddlers[i] ? LEVEL_WARN : LEVEL_INFO,
				.kind = KIND_ib_shared_prefix,
				.message = arena_printf(
					judge->arena,
					"%zu separate fabrics use subnet prefix %s (%s, %s%s), and %s is on more than one",
					of->count, format_guid(of->first->subnet_prefix).text,
					format_guid(of->first->id).text,
					format_guid(of->second->id).text,
					of->count > 2 ? ", ..." : "",
					straddlers[i] ? straddlers[i] : "no node"),
				.node = ib_fabric_node(judge,
						       of->first - judge->fabrics->list.items) });
	}
}

void ib_findings(const struct ib_fabrics *fabrics, struct arena *arena, findings_t *findings)
{
	const struct ib_judge judge = { fabrics, arena, findings };

	judge_ports(&judge, judge_init);
	judge_ports(&judge, judge_down);
	judge_ports(&judge, judge_master);
	for (uint32_t id = 0; id < fabrics->list.count; id++)
		judge_fabric(&judge, id);
	judge_agreement(&judge);
	judge_prefixes(&judge);
	ib_judge_expected(&judge);
}

static void judge_unasked(const struct ib_judge *judge)
{
	const struct ib_port *first = NULL;
	size_t count = 0;

	vec_for_each(seen, &judge->fabrics->observations)
		if (seen->port->state >= IB_STATE_ARMED && seen->port->answer == IB_NOT_ASKED &&
		    !count++)
			first = seen->port;
	if (first)
		findings_add(
			judge->findings,
			(struct finding){
				.level = LEVEL_INFO,
				.kind = KIND_ib_unverified,
				.message = arena_printf(
					judge->arena,
					"%s port%s, first %s, could not ask for subnet managers",
					format_count(count).text, plural(count), first->name),
				.node = IB_EVERYWHERE });
}

void ib_fleet_findings(const struct fleet *fleet, struct ib_fabrics *fabrics, struct arena *arena,
		       findings_t *findings)
{
	vec_for_each(port, &fleet->ib_ports) {
		const struct reporter *reporter = &fleet->reporters.items[port->reporter];

		if (reporter->standing == STANDING_USED)
			vec_push(&fabrics->observations, { port, reporter->time_ms });
	}
	ib_fabrics_make(fabrics);
	ib_findings(fabrics, arena, findings);
	judge_unasked(&(struct ib_judge){ fabrics, arena, findings });
}
