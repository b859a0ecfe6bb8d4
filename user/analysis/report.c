// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Assembles the report: located causes, the nodes' own trouble, and what nobody could see. */
#include "user/analysis/report.h"

#include <string.h>

#include "user/analysis/congestion.h"
#include "user/analysis/describe.h"
#include "user/analysis/fleet/subsample.h"
#include "user/analysis/forwarding/forwarding.h"
#include "user/analysis/gap.h"
#include "user/analysis/incast.h"
#include "user/analysis/incast_jobs.h"
#include "user/analysis/infiniband/findings.h"
#include "user/analysis/link/evidence.h"
#include "user/analysis/locate/locate.h"
#include "user/analysis/location.h"
#include "user/analysis/lost_coverage.h"
#include "user/analysis/routes/routes.h"
#include "user/analysis/scope.h"
#include "user/analysis/silent.h"
#include "user/analysis/tier.h"
#include "user/analysis/wiring.h"

struct maker {
	const struct fleet *fleet;
	const struct report_options *options;
	struct report *report;
	struct scope scope;
	struct link_evidence links;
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
	const char *excuse;

	if (finding.beyond && maker->options->topology)
		list_group(maker, &finding);
	if (!link_evidence_review(&maker->links, &finding) ||
	    !scope_has_finding(&maker->scope, &finding))
		return;
	excuse = scope_excuse(&maker->scope, &finding);
	if (excuse) {
		finding.level = LEVEL_INFO;
		finding.action = ACTION_NONE;
		finding.next_step = arena_printf(&maker->report->arena, "none here: %s", excuse);
	}
	findings_add(&maker->report->findings, finding);
}

static void add_all(struct maker *maker, const findings_t *findings)
{
	vec_for_each(finding, findings)
		add_finding(maker, *finding);
}

static void add_causes(struct maker *maker, const causes_t *causes)
{
	vec_for_each(cause, causes) {
		bool blames = reading_may_be_fault(cause->reading) && cause->shape != CAUSE_HOST &&
			      cause->shape != CAUSE_TIER;

		if (cause->part != NONE)
			maker->faulty[cause->part] |= blames;
		vec_for_each(part, &cause->parts)
			maker->faulty[*part] |= blames;
		if (cause->shape != CAUSE_ABSORBED)
			add_finding(maker,
				    describe_cause(maker->fleet, cause, &maker->report->arena));
	}
}

static bool is_used(const struct fleet *fleet, uint32_t reporter)
{
	return reporter != NONE && fleet->reporters.items[reporter].standing == STANDING_USED;
}

static void add_tiers(struct maker *maker, const struct background *background)
{
	AUTO_FINDINGS findings_t findings = {};

	maker->report->background = background_mean(background);
	tier_findings(maker->fleet, background, maker->options->min_loss, &maker->report->arena,
		      &findings);
	add_all(maker, &findings);
}

static void add_stalls(struct maker *maker)
{
	const struct fleet *fleet = maker->fleet;

	vec_for_each(entry, &fleet->stalls) {
		struct finding finding = {
			.level = entry->stall.lossy ? LEVEL_WARN : LEVEL_FAIL,
			.kind = entry->stall.lossy ? KIND_host_lossy : KIND_probing_stalled,
			.node = names_text(&fleet->node_names,
					   fleet->reporters.items[entry->reporter].node),
			.port = entry->stall.port,
			.message = entry->stall.message,
			.next_step = entry->stall.cure,
		};

		if (is_used(fleet, entry->reporter))
			add_finding(maker, finding);
	}
}

/* The chosen hosts' incasts may have been recorded elsewhere, by a collector of sFlow. */
static bool is_on_usable_link(const struct maker *maker, const struct incast *incast)
{
	uint32_t link = congested_link(maker->fleet, incast);

	return link != NONE && scope_has_part(&maker->scope, link);
}

static void add_congestion(struct maker *maker)
{
	const struct fleet *fleet = maker->fleet;

	vec_for_each(entry, &fleet->incasts)
		if (is_used(fleet, entry->reporter) ||
		    fleet->reporters.items[entry->reporter].standing == STANDING_EARLIER) {
			struct incast *incast =
				vec_push(&maker->report->incasts,
					 incast_copy(&entry->incast, &maker->report->arena));

			if (maker->options->topology)
				incast_name(incast, maker->options->topology);
			if (!scope_has_reporter(&maker->scope, entry->reporter) &&
			    !is_on_usable_link(maker, incast))
				maker->report->incasts.count--;
		}
	incasts_merge(&maker->report->incasts, &maker->report->arena);
	incasts_sort(&maker->report->incasts);
	vec_for_each(entry, &fleet->congested_nics)
		if (is_used(fleet, entry->reporter) &&
		    scope_has_reporter(&maker->scope, entry->reporter))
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
	add_all(maker, &findings);
	vec_for_each(wire, &whole->wires)
		if (wire->miscabled && fleet_find_link(whole, wire->port, wire->declared) != NONE)
			maker->faulty[fleet_find_link(whole, wire->port, wire->declared)] = true;
}

static void add_forwarding(struct maker *maker)
{
	const struct fleet *fleet = maker->fleet;

	vec_for_each(finding, &maker->report->findings)
		black_hole_from_group(fleet, finding, &maker->report->arena);
	vec_for_each(finding, &fleet->forwarding) {
		const char *const *ends = finding->link.ends;

		if (ends[0])
			maker->faulty[fleet_find_link(fleet, ends[0], ends[1])] = true;
		add_finding(maker, *finding);
	}
}

static void judge_link_ends(struct maker *maker)
{
	maker->links = (struct link_evidence){ .fleet = maker->fleet,
					       .topology = maker->options->topology,
					       .faulty = maker->faulty };
	link_evidence_judge(&maker->links, &maker->report->incasts, &maker->report->arena);
	maker->report->counters = link_evidence_coverage(&maker->links);
}

static void add_link_ends(struct maker *maker)
{
	AUTO_FINDINGS findings_t findings = {};

	link_evidence_findings(&maker->links, &findings);
	add_all(maker, &findings);
}

static void add_lost_coverage(struct maker *maker)
{
	if (maker->options->topology && !maker->options->one_node)
		lost_coverage_findings(&maker->scope, &maker->report->arena,
				       &maker->report->findings);
}

static void add_routing(struct maker *maker, const struct fleet *whole)
{
	AUTO_FINDINGS findings_t findings = {};

	findings_corroborate(whole, maker->faulty, &maker->report->arena, &maker->report->findings);
	withdrawal_findings(whole, maker->options->topology, maker->faulty, &maker->report->arena,
			    &findings);
	if (!maker->options->one_node)
		dead_leaf_findings(whole, &maker->report->arena, &findings);
	add_all(maker, &findings);
}

static void add_infiniband(struct maker *maker)
{
	AUTO_FINDINGS findings_t findings = {};

	ib_fleet_findings(maker->fleet, &maker->report->ib_fabrics, &maker->report->arena,
			  &findings);
	add_all(maker, &findings);
}

static void add_silent_nodes(struct maker *maker, const struct located *located)
{
	AUTO_FINDINGS findings_t findings = {};

	if (!maker->options->one_node)
		silent_findings(maker->fleet, maker->options, located, &maker->report->arena,
				&findings);
	add_all(maker, &findings);
}

/* Missing evidence may be of this host's own links, so its scope excuses none of it. */
static void add_gaps(struct maker *maker)
{
	AUTO_FINDINGS findings_t findings = {};

	if (!maker->options->gaps)
		return;
	gap_findings(maker->options->gaps, maker->fleet, &maker->report->findings, &findings);
	vec_for_each(finding, &findings)
		if (scope_is_drained(&maker->scope, finding))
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
		if (fleet->parts.items[part].kind != PART_LINK ||
		    !scope_has_part(&maker->scope, part))
			continue;
		if (maker->faulty[part])
			report->faulty_links++;
		else if (verified[part])
			report->healthy_links++;
		else
			vec_push(&report->unknown, { part_name(fleet, part) });
	}
	if (!topology || maker->options->one_node)
		return;
	vec_for_each(link, &topology->links) {
		struct link_name name = { { port_name(topology, link->ends[0]),
					    port_name(topology, link->ends[1]) } };

		if (scope_has_topology_link(&maker->scope, link - topology->links.items) &&
		    fleet_find_link(fleet, name.ends[0], name.ends[1]) == NONE)
			vec_push(&report->unknown, { name, .unprobed = true });
	}
}

static void count_chosen_paths(const struct scope *scope, struct report *report)
{
	vec_for_each(path, &scope->fleet->paths) {
		if (path->role == ROLE_LEG || !scope_has_reporter(scope, path->reporter))
			continue;
		report->paths++;
		report->sent += path->sent;
		report->lost += path->lost;
	}
}

static void count_totals(const struct scope *scope, struct report *report)
{
	const struct fleet *fleet = scope->fleet;

	for (uint32_t reporter = 0; reporter < fleet->reporters.count; reporter++)
		report->nodes += is_used(fleet, reporter) && scope_has_reporter(scope, reporter);
	if (scope->usable) {
		count_chosen_paths(scope, report);
	} else {
		report->paths = fleet->used_paths;
		report->sent = fleet->sent;
		report->lost = fleet->lost;
	}
	report->time_ms = fleet->time_ms;
	report->window_ms = fleet->window_ms;
	report->notes = fleet->notes.items;
	report->note_count = fleet->notes.count;
}

void report_make(const struct fleet *fleet, const struct report_options *options,
		 struct report *report)
{
	struct maker maker = {
		.fleet = fleet,
		.options = options,
		.report = report,
		.faulty = xcalloc(fleet->parts.count, sizeof(bool)),
	};
	CLEANUP(located_free) struct located located = {};
	CLEANUP(fleet_subsample_free) struct fleet sample = {};

	scope_make(fleet, options, &maker.scope);
	if (fleet_subsample(fleet, options->min_loss, &sample))
		maker.fleet = &sample;
	add_congestion(&maker);
	judge_link_ends(&maker);
	locate(maker.fleet, &report->incasts, options->min_loss, &located);
	add_tiers(&maker, &located.background);
	add_causes(&maker, &located.causes);
	add_forwarding(&maker);
	add_routing(&maker, fleet);
	add_link_ends(&maker);
	add_stalls(&maker);
	add_wiring(&maker, fleet);
	add_infiniband(&maker);
	add_silent_nodes(&maker, &located);
	add_lost_coverage(&maker);
	add_gaps(&maker);
	findings_annotate_routes(fleet, options->topology, &report->arena, &report->findings);
	count_coverage(&maker, located.verified);
	count_totals(&maker.scope, report);
	congestion_add_probes(fleet, &report->incasts);
	incasts_name_jobs(fleet, &report->incasts);
	for (size_t i = 0; options->topology && i < report->findings.count; i++)
		finding_add_location(&report->findings.items[i], options->topology, &report->arena);
	findings_sort(&report->findings);
	link_evidence_free(&maker.links);
	scope_free(&maker.scope);
	free(maker.faulty);
}
