// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Assembles the report: located causes, the nodes' own trouble, and what nobody could see. */
#include "user/analysis/report.h"

#include <string.h>

#include "user/analysis/congestion.h"
#include "user/analysis/describe.h"
#include "user/analysis/fleet/subsample.h"
#include "user/analysis/gap.h"
#include "user/analysis/incast.h"
#include "user/analysis/infiniband/findings.h"
#include "user/analysis/locate/locate.h"
#include "user/analysis/location.h"
#include "user/analysis/wiring.h"
#include "user/model/incident.h"

struct maker {
	const struct fleet *fleet;
	const struct report_options *options;
	struct report *report;
	bool *faulty; /* by part */
};

enum exit_status report_status(const struct report *report)
{
	return findings_status(&report->findings);
}

void report_free(struct report *report)
{
	vec_free(&report->findings);
	vec_free(&report->incasts);
	vec_free(&report->unknown);
	nic_roles_free(&report->nic_roles);
	ib_fabrics_free(&report->ib_fabrics);
	arena_free(&report->arena);
}

/* `name` is a node, or a port of one. */
static bool is_drained(const struct maker *maker, const char *name)
{
	const struct topology *topology = maker->options->topology;
	AUTO_FREE char *owner = xasprintf("%.*s", (int)strcspn(name, ":"), name);
	uint32_t node = topology ? topology_match_node(topology, owner) : NONE;
	uint32_t port = topology ? topology_find_port(topology, name) : NONE;

	if (maker->options->drained && name_is_drained(maker->options->drained, name))
		return true;
	if (port != NONE && port_link(topology, port))
		return link_is_drained(topology, port_link(topology, port));
	return node != NONE && topology->nodes.items[node].drained;
}

static bool is_reporting(const struct maker *maker, const char *name)
{
	uint32_t node = names_find(&maker->fleet->node_names, name, strcspn(name, ":"));

	return node != NONE && maker->fleet->nodes.items[node].reporter != NONE;
}

static bool link_is(const struct maker *maker, const struct link_name *link,
		    bool (*test)(const struct maker *, const char *))
{
	return link->ends[0] && (test(maker, link->ends[0]) || test(maker, link->ends[1]));
}

static size_t count_links(const struct maker *maker, const struct finding *finding,
			  bool (*test)(const struct maker *, const char *))
{
	size_t count = 0;

	for (size_t i = 0; i < finding->link_count; i++)
		count += link_is(maker, &finding->links[i], test);
	return count;
}

static bool concerns_drained(const struct maker *maker, const struct finding *finding)
{
	size_t drained = count_links(maker, finding, is_drained);

	/* Where one candidate is under maintenance, that is the likely one. */
	return link_is(maker, &finding->link, is_drained) ||
	       (finding->node && is_drained(maker, finding->node)) ||
	       (drained && (finding->ambiguous || drained == finding->link_count));
}

static bool concerns_reporter(const struct maker *maker, const struct finding *finding)
{
	return link_is(maker, &finding->link, is_reporting) ||
	       (finding->node && is_reporting(maker, finding->node)) ||
	       count_links(maker, finding, is_reporting);
}

/* Only the topology knows which links are in a group. */
static void list_group(const struct maker *maker, struct finding *finding)
{
	const struct topology *topology = maker->options->topology;
	uint32_t node = topology_find_node(topology, finding->node),
		 far = topology_find_node(topology, finding->beyond);
	AUTO_VEC(struct link_name) links = {};

	if (node == NONE)
		return;
	for_each_cabled_port(port, topology, node)
		if (port_peer_node(topology, port) == far)
			vec_push(&links, { { port_name(topology, port),
					     port_name(topology, port_peer(topology, port)) } });
	if (!links.count)
		return;
	finding->links =
		memcpy(arena_alloc(&maker->report->arena, links.count * sizeof(*links.items)),
		       links.items, links.count * sizeof(*links.items));
	finding->link_count = links.count;
	finding->ambiguous = true;
	if (!finding->next_step)
		finding->next_step = finding_kinds[finding->kind].next_step;
	if (finding_kinds[finding->kind].subject == SUBJECT_PATH)
		finding->kind = KIND_ambiguous;
}

static void add_finding(struct maker *maker, struct finding finding)
{
	const char *excuse = NULL;

	if (finding.beyond && maker->options->topology)
		list_group(maker, &finding);
	if (concerns_drained(maker, &finding))
		excuse = "it is drained";
	else if (maker->options->host_scope && !concerns_reporter(maker, &finding))
		excuse = "it is not this host's own link";
	if (excuse) {
		finding.level = LEVEL_INFO;
		finding.action = ACTION_NONE;
		finding.next_step = arena_printf(&maker->report->arena, "none here: %s", excuse);
	}
	findings_add(&maker->report->findings, finding);
}

static void add_causes(struct maker *maker, const causes_t *causes)
{
	vec_for_each(cause, causes) {
		if (cause->part != NONE)
			maker->faulty[cause->part] = true;
		vec_for_each(part, &cause->parts)
			maker->faulty[*part] = true;
		if (cause->shape != CAUSE_ABSORBED)
			add_finding(maker,
				    describe_cause(maker->fleet, cause, &maker->report->arena));
	}
}

static bool is_used(const struct fleet *fleet, uint32_t reporter)
{
	return reporter != NONE && fleet->reporters.items[reporter].standing == STANDING_USED;
}

static void add_stalls(struct maker *maker)
{
	const struct fleet *fleet = maker->fleet;

	vec_for_each(entry, &fleet->stalls)
		if (is_used(fleet, entry->reporter))
			add_finding(maker,
				    (struct finding){
					    .level = entry->stall.port &&
								     is_drained(maker,
										entry->stall.port) ?
							     LEVEL_INFO :
							     LEVEL_FAIL,
					    .kind = KIND_probing_stalled,
					    .node = names_text(
						    &fleet->node_names,
						    fleet->reporters.items[entry->reporter].node),
					    .port = entry->stall.port,
					    .message = entry->stall.message,
					    .next_step = entry->stall.cure,
				    });
}

static void add_congestion(struct maker *maker)
{
	const struct fleet *fleet = maker->fleet;

	vec_for_each(entry, &fleet->incasts)
		if (is_used(fleet, entry->reporter)) {
			struct incast *incast =
				vec_push(&maker->report->incasts,
					 incast_copy(&entry->incast, &maker->report->arena));

			if (maker->options->topology)
				incast_name(incast, maker->options->topology);
		}
	incasts_merge(&maker->report->incasts, &maker->report->arena);
	incasts_sort(&maker->report->incasts);
	vec_for_each(entry, &fleet->congested_nics)
		if (is_used(fleet, entry->reporter))
			nic_roles_add(&maker->report->nic_roles, &entry->nic);
	nic_roles_sort(&maker->report->nic_roles);
	vec_for_each(entry, &fleet->sampling)
		if (is_used(fleet, entry->reporter))
			sampling_coverage_add(&maker->report->sampling, &entry->sampling);
}

static void add_wiring(struct maker *maker, const struct fleet *whole)
{
	AUTO_FINDINGS findings_t findings = {};

	wiring_findings(whole, maker->options->topology, &maker->report->arena, &findings);
	vec_for_each(finding, &findings)
		add_finding(maker, *finding);
	vec_for_each(wire, &whole->wires)
		if (wire->miscabled && fleet_find_link(whole, wire->port, wire->declared) != NONE)
			maker->faulty[fleet_find_link(whole, wire->port, wire->declared)] = true;
}

static void add_infiniband(struct maker *maker)
{
	AUTO_FINDINGS findings_t findings = {};

	ib_fleet_findings(maker->fleet, &maker->report->ib_fabrics, &maker->report->arena,
			  &findings);
	vec_for_each(finding, &findings)
		add_finding(maker, *finding);
}

static void check_reported(struct maker *maker, const char *name, uint32_t reporter)
{
	const struct fleet *fleet = maker->fleet;
	struct arena *arena = &maker->report->arena;

	if (is_used(fleet, reporter))
		return;
	add_finding(
		maker,
		(struct finding){
			.level = LEVEL_WARN,
			.kind = KIND_node_silent,
			.node = name,
			.message =
				reporter == NONE ?
					arena_printf(arena, "%s sent no snapshot", name) :
					arena_printf(
						arena, "%s's latest snapshot is stale, from %s",
						name,
						format_utc(fleet->reporters.items[reporter].time_ms)
							.text),
		});
}

/*
 * Returns the reporter, or NONE, for each of the names. A node may call itself by another form of
 * its name, but no snapshot counts for two names.
 */
static uint32_t *match_reporters(const struct fleet *fleet, const struct names *names)
{
	uint32_t *reporters = xcalloc(names->texts.count, sizeof(*reporters));
	CLEANUP(host_index_free) struct host_index index = {};

	for (uint32_t id = 0; id < names->texts.count; id++) {
		host_index_add(&index, names_text(names, id), id);
		reporters[id] = NONE;
	}
	for (uint32_t reporter = 0; reporter < fleet->reporters.count; reporter++) {
		const char *name =
			names_text(&fleet->node_names, fleet->reporters.items[reporter].node);
		uint32_t id = names_find(names, name, strlen(name));

		if (id == NONE)
			id = host_index_find(&index, name);
		if (id < names->texts.count && !is_used(fleet, reporters[id]))
			reporters[id] = reporter;
	}
	return reporters;
}

static void add_silent_nodes(struct maker *maker)
{
	const struct topology *topology = maker->options->topology;
	const struct names *listed = maker->options->nodes;
	const struct fleet *fleet = maker->fleet;
	AUTO_FREE uint32_t *reporters = NULL;

	if (maker->options->one_node)
		return;
	if (listed || topology)
		reporters = match_reporters(fleet, listed ? listed : &topology->node_names);
	if (listed) {
		for (uint32_t id = 0; id < listed->texts.count; id++)
			check_reported(maker, names_text(listed, id), reporters[id]);
		return;
	}
	for (uint32_t node = 0; topology && node < topology->nodes.count; node++)
		if (topology->nodes.items[node].role == ROLE_HOST &&
		    next_cabled(topology, topology->nodes.items[node].first_port) != NONE &&
		    reporters[node] == NONE)
			check_reported(maker, node_name(topology, node), NONE);
	vec_for_each(reporter, &fleet->reporters)
		if (reporter->standing == STANDING_STALE)
			check_reported(maker, names_text(&fleet->node_names, reporter->node),
				       reporter - fleet->reporters.items);
}

/* Missing evidence may be of this host's own links, so its scope excuses none of it. */
static void add_gaps(struct maker *maker)
{
	AUTO_FINDINGS findings_t findings = {};

	if (!maker->options->gaps)
		return;
	gap_findings(maker->options->gaps, maker->fleet, &maker->report->findings, &findings);
	vec_for_each(finding, &findings)
		if (concerns_drained(maker, finding))
			add_finding(maker, *finding);
		else
			findings_add(&maker->report->findings, *finding);
}

static void count_coverage(struct maker *maker, const bool *verified)
{
	const struct topology *topology = maker->options->topology;
	const struct fleet *fleet = maker->fleet;
	struct report *report = maker->report;

	for (uint32_t part = 0; part < fleet->parts.count; part++) {
		if (fleet->parts.items[part].kind != PART_LINK)
			continue;
		if (maker->faulty[part])
			report->faulty_links++;
		else if (verified[part])
			report->healthy_links++;
		else
			vec_push(&report->unknown, { part_name(fleet, part) });
	}
	if (!topology || maker->options->one_node || maker->options->nodes)
		return;
	vec_for_each(link, &topology->links) {
		struct link_name name = { { port_name(topology, link->ends[0]),
					    port_name(topology, link->ends[1]) } };

		if (fleet_find_link(fleet, name.ends[0], name.ends[1]) == NONE)
			vec_push(&report->unknown, { name, .unprobed = true });
	}
}

static void count_totals(const struct fleet *fleet, struct report *report)
{
	vec_for_each(reporter, &fleet->reporters)
		report->nodes += reporter->standing == STANDING_USED;
	report->paths = fleet->used_paths;
	report->sent = fleet->sent;
	report->lost = fleet->lost;
	report->time_ms = fleet->time_ms;
	report->window_ms = fleet->window_ms;
	report->notes = fleet->notes.items;
	report->note_count = fleet->notes.count;
}

void report_make(const struct fleet *fleet, const struct report_options *options,
		 struct report *report)
{
	struct maker maker = { fleet, options, report, xcalloc(fleet->parts.count, sizeof(bool)) };
	CLEANUP(located_free) struct located located = {};
	CLEANUP(fleet_subsample_free) struct fleet sample = {};

	if (fleet_subsample(fleet, options->min_loss, &sample))
		maker.fleet = &sample;
	locate(maker.fleet, options->min_loss, &located);
	report->background = located.background;
	add_causes(&maker, &located.causes);
	add_stalls(&maker);
	add_congestion(&maker);
	add_wiring(&maker, fleet);
	add_infiniband(&maker);
	add_silent_nodes(&maker);
	add_gaps(&maker);
	count_coverage(&maker, located.verified);
	count_totals(fleet, report);
	congestion_explain(fleet, report);
	for (size_t i = 0; options->topology && i < report->findings.count; i++)
		finding_add_location(&report->findings.items[i], options->topology, &report->arena);
	findings_sort(&report->findings);
	free(maker.faulty);
}
