// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Puts pause storms into words. */
#include <math.h>

#include "user/analysis/link/storm.h"

#define VICTIM_SHARE 0.01
#define FAILING_SHARE 0.9
#define FULL_LOAD 0.8
#define NAMES_SHOWN 4

static void list_victims(const struct storms *storms, const struct storm *storm,
			 struct finding *finding)
{
	const struct link_graph *graph = storms->graph;
	struct pause_victim *victims =
		arena_alloc(graph->arena, (storm->ports.count + 1) * sizeof(*victims));

	finding->victims = victims;
	vec_for_each(port, &storm->ports) {
		const struct pause_share *share = &storms->shares.of[*port];
		uint32_t next = storms->waits_on[*port];

		if (share->weight < VICTIM_SHARE)
			continue;
		victims[finding->victim_count++] = (struct pause_victim){
			.port = graph_port(graph, *port)->name,
			.waits_on = next == NONE ? NULL : graph_port(graph, next)->name,
			.paused = share->share,
			.at_most = share->at_most,
			.is_host = graph_owner(graph, *port)->is_host,
		};
	}
}

static const char *victims_text(const struct storm *storm, const struct finding *finding,
				struct arena *arena)
{
	size_t hosts = 0;

	for (size_t i = 0; i < finding->victim_count; i++)
		hosts += finding->victims[i].is_host;
	if (!finding->victim_count)
		return "";
	return arena_printf(
		arena, "; %s switch port%s and %s host port%s wait%s",
		format_count(finding->victim_count - hosts).text,
		plural(finding->victim_count - hosts), format_count(hosts).text, plural(hosts),
		storm->guessed ? ", not all of which could be followed here, for want of counters" :
				 "");
}

static const char *share_text(const struct pause_share *share, struct arena *arena)
{
	if (share->at_most)
		return arena_printf(arena, "with %s frames a second, for up to %s of the time",
				    format_count((uint64_t)share->frames_per_s).text,
				    format_percent(share->share).text);
	return arena_printf(arena, "for %s of the time", format_percent(share->share).text);
}

static void describe_host(const struct storm *storm, struct finding *finding, struct arena *arena)
{
	const struct pause_share *share = &storm->at_root;
	const char *load = "";

	if (!isnan(share->load)) {
		finding->pause_cause =
			share->load >= FULL_LOAD ? PAUSE_CAUSE_INCAST : PAUSE_CAUSE_HOST;
		load = arena_printf(arena, " while it receives at %s of its speed",
				    format_percent(MIN(share->load, 1)).text);
	} else {
		finding->pause_cause = PAUSE_CAUSE_HOST;
	}
	finding->message = arena_printf(
		arena, "%s pauses its link %s%s%s", finding->port, share_text(share, arena), load,
		share->watchdog ? ", and a watchdog found the link stopped" : "");
	if (finding->pause_cause == PAUSE_CAUSE_INCAST) {
		finding->next_step = "leave the hardware alone; look at who sends to that host";
		return;
	}
	finding->next_step =
		"leave the victims alone; on that host, run `fabprobe doctor` for its PCIe link, and look at its NIC's firmware and its memory";
	if (share->share >= FAILING_SHARE && !share->at_most) {
		finding->level = LEVEL_FAIL;
		finding->action = ACTION_DRAIN;
		finding->next_step =
			"drain that host, whose NIC has stopped receiving, and reset it";
	}
}

static void describe_full_port(const struct storms *storms, const struct storm *storm,
			       struct finding *finding)
{
	const struct link_graph *graph = storms->graph;
	uint32_t peer = graph_port(graph, storm->port)->peer;
	bool incast = peer != NONE && graph_owner(graph, peer)->is_host;

	finding->pause_cause = incast ? PAUSE_CAUSE_INCAST : PAUSE_CAUSE_COLLISION;
	finding->message = arena_printf(graph->arena, "%s %s fills %s, so %s pauses its senders %s",
					incast ? "an incast to" : "a collision of flows towards",
					peer == NONE ? "its peer" : graph_owner(graph, peer)->name,
					finding->port, finding->node,
					share_text(&storm->at_root, graph->arena));
	if (storm->rivals)
		finding->message = arena_printf(
			graph->arena, "%s (or it is another of the %zu full ports of that switch)",
			finding->message, storm->rivals + 1);
	finding->next_step =
		incast ?
			"drain nothing; look at the senders, and set ECN to mark before PFC pauses" :
			"drain nothing; spread the flows with more QPs, and set ECN to mark before PFC pauses";
}

static void describe_cycle(const struct storms *storms, const struct storm *storm,
			   struct finding *finding)
{
	struct arena *arena = storms->graph->arena;
	const char *ports = finding->port;
	uint32_t port = storm->port;

	for (size_t i = 1; i < MIN(storm->cycle_len, 2 * (size_t)NAMES_SHOWN); i++) {
		port = storms->waits_on[port];
		ports = arena_printf(arena, "%s, %s", ports, graph_port(storms->graph, port)->name);
	}
	if (storm->deadlocked) {
		finding->kind = KIND_pause_deadlock;
		finding->level = LEVEL_FAIL;
	} else {
		finding->unlocated = true;
		finding->next_step = "report again; if they stop sending, it is a deadlock";
	}
	finding->message = arena_printf(
		arena, "%s: %zu ports pause each other in a cycle, %s: %s",
		storm->deadlocked ? "a suspected deadlock" : "pauses with no root in view",
		storm->cycle_len, storm->deadlocked ? "and send nothing" : "and may still send",
		ports);
}

static void add_storm(const struct storms *storms, const struct storm *storm, findings_t *findings)
{
	const struct link_graph *graph = storms->graph;
	struct finding finding = {
		.level = LEVEL_WARN,
		.kind = KIND_pause_storm,
		.node = graph_owner(graph, storm->port)->name,
		.port = graph_port(graph, storm->port)->name,
		.severity = storm->peak * (double)(storm->ports.count + 1),
	};

	list_victims(storms, storm, &finding);
	if (storm->kind == ROOT_HOST) {
		describe_host(storm, &finding, graph->arena);
	} else if (storm->kind == ROOT_FULL_PORT) {
		describe_full_port(storms, storm, &finding);
	} else if (storm->kind == ROOT_CYCLE) {
		describe_cycle(storms, storm, &finding);
	} else if (storm->kind == ROOT_SWITCH) {
		finding.message = arena_printf(
			graph->arena,
			"%s pauses its link %s, though no port of %s is paused or full on average",
			finding.port, share_text(&storm->at_root, graph->arena), finding.node);
		finding.next_step =
			"look for bursts that are shorter than a poll, and at that switch's buffer thresholds";
	} else {
		finding.unlocated = true;
		finding.message = arena_printf(
			graph->arena, "the link at %s is paused %s, and the root is not in view",
			finding.port, share_text(&storm->at_root, graph->arena));
		finding.next_step =
			"add the other nodes' snapshots, and the switches' PFC counters by sFlow or Prometheus";
	}
	finding.message = arena_printf(graph->arena, "%s%s", finding.message,
				       victims_text(storm, &finding, graph->arena));
	findings_add(findings, finding);
}

static bool has_unsettled_pauses(const struct storms *storms, uint32_t node)
{
	for_each_port_of(port, storms->graph, node)
		if (storms->shares.of[*port].unsettled &&
		    end_knows(graph_end(storms->graph, *port), LINK_pause_requests))
			return true;
	return false;
}

/* To guess the direction would be to blame a victim half of the time. */
static void add_unsettled(const struct storms *storms, findings_t *findings)
{
	const struct link_graph *graph = storms->graph;
	const char *first = NULL, *names = NULL;
	size_t count = 0;

	for (uint32_t node = 0; node < graph->nodes.count; node++) {
		const char *name = graph->nodes.items[node].name;

		if (!has_unsettled_pauses(storms, node) || count++ >= NAMES_SHOWN)
			continue;
		first = first ? first : name;
		names = names ? arena_printf(graph->arena, "%s, %s", names, name) : name;
	}
	if (!count)
		return;
	findings_add(
		findings,
		(struct finding){
			.level = LEVEL_WARN,
			.kind = KIND_pause_storm,
			.node = first,
			.unlocated = true,
			.message = arena_printf(
				graph->arena,
				"many pauses cross the links of %s%s, but it is unsettled which of their counters means sent, so no root is named",
				names, count > NAMES_SHOWN ? ", ..." : ""),
			.next_step =
				"add the snapshots of their hosts, whose NICs' counters settle it",
		});
}

void storm_findings(const struct storms *storms, findings_t *findings)
{
	vec_for_each(storm, &storms->list)
		if (storm->peak >= STORM_SHARE)
			add_storm(storms, storm, findings);
	add_unsettled(storms, findings);
}
