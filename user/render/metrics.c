// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/metrics.h"

#include "user/model/traffic.h"
#include <string.h>

static void add_unsent(const struct status *status, const struct snapshot *snapshot,
		       struct exposition *out)
{
	CLEANUP(arena_free) struct arena arena = {};

	metric_family(out, "fabprobe_port_unsent_total",
		      "Probes that could not be sent, by reason.");
	vec_for_each(port, &status->ports)
		for (enum fp_send_result result = FP_SEND_OK + 1; result < FP_SEND_RESULTS;
		     result++)
			if (port->results[result])
				metric_sample(
					out, port->results[result], "port",
					arena_printf(&arena, "%s:%s", snapshot->node, port->name),
					"reason", send_result_name(result));
}

static void add_pacer(const struct pacer_status *pacer, struct exposition *out)
{
	metric_single(out, "fabprobe_pacer_ticks_total", pacer->ticks,
		      "Probing intervals that ran.");
	if (!pacer->interface)
		return;
	metric_family(out, "fabprobe_pacer_ticks_per_second",
		      "The pacer's tick rate, as planned and as achieved in the last few seconds.");
	metric_sample(out, FP_NS_PER_S / (double)pacer->interval_ns, "rate", "planned");
	if (pacer->achieved.window_ns)
		metric_sample(out, pacer->achieved.ticks_per_second, "rate", "achieved");
	metric_family(
		out, "fabprobe_pacer_probes_per_second",
		"The rate of probes sent, as planned and as achieved in the last few seconds.");
	metric_sample(out, pacer->planned_probes_per_second, "rate", "planned");
	if (pacer->achieved.window_ns)
		metric_sample(out, pacer->achieved.probes_per_second, "rate", "achieved");
}

static void add_traffic(const struct fp_counters *counters, struct exposition *out)
{
	metric_family(out, "fabprobe_packets_total", "Packets received, by what they were.");
	for (enum fp_reason reason = 0; reason < FP_REASON_COUNT; reason++)
		if (counters->reasons[reason] || reason <= FP_REASON_PROBE)
			metric_sample(out, counters->reasons[reason], "reason",
				      reason_name(reason));
	metric_single(out, "fabprobe_roce_bytes_total", roce_totals(counters).bytes,
		      "Bytes of RoCEv2 frames received.");
	metric_single(out, "fabprobe_roce_ecn_marks_total", roce_totals(counters).ecn_marks,
		      "RoCEv2 packets marked as congested.");
	metric_single(out, "fabprobe_roce_cnps_total", counters->opcodes[FP_OP_CNP],
		      "Congestion notification packets.");
	metric_single(out, "fabprobe_roce_naks_total", counters->naks,
		      "Negative acknowledgements.");
	metric_single(out, "fabprobe_roce_trimmed_total", counters->trimmed,
		      "Packets that a switch has trimmed.");
	metric_single(out, "fabprobe_flows_evicted_total", counters->flows_evicted,
		      "Light flows displaced from a full table.");
	metric_family(out, "fabprobe_roce_class_bytes_total", "Bytes of RoCEv2 frames, by DSCP.");
	for (size_t dscp = 0; dscp < ARRAY_SIZE(counters->classes); dscp++)
		if (counters->classes[dscp].packets)
			metric_sample(out, counters->classes[dscp].bytes, "dscp",
				      format_count(dscp).text);
}

static void add_sampling_coverage(const struct sampling_coverage *sampling, struct exposition *out)
{
	static const struct {
		const char *name, *help;
		size_t field;
		double unit;
	} metrics[] = {
		{ "fabprobe_incast_shortest_seconds", "The shortest incast that would be seen.",
		  offsetof(struct coverage, shortest_ns), 1e-9 },
		{ "fabprobe_sampling_senders", "Ports, mirror sessions or sFlow agents.",
		  offsetof(struct coverage, senders), 1 },
		{ "fabprobe_sampling_lost",
		  "Datagrams or mirrored packets missing from their sequences.",
		  offsetof(struct coverage, lost), 1 },
		{ "fabprobe_sampling_restarts", "Times that a sender has started again.",
		  offsetof(struct coverage, restarts), 1 },
		{ "fabprobe_sampling_unjudged",
		  "Senders at which some incasts cannot be seen at all.",
		  offsetof(struct coverage, unjudged), 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(metrics); i++) {
		metric_family(out, metrics[i].name, metrics[i].help);
		for (enum sample_source source = 0; source < SAMPLE_SOURCES; source++)
			if (sampling->by[source].senders)
				metric_sample(
					out,
					metrics[i].unit *
						(double)*(const uint64_t *)((const char *)&sampling
										    ->by[source] +
									    metrics[i].field),
					"source", sample_source_name(source));
	}
	if (sampling->by[SAMPLE_SOURCE_SFLOW].arrived)
		metric_single(out, "fabprobe_sflow_samples_arrived_ratio",
			      sampling->by[SAMPLE_SOURCE_SFLOW].arrived,
			      "The share of its samples that arrives from the worst agent.");
}

void metrics_of_node(const struct status *status, const struct snapshot *snapshot,
		     struct exposition *out)
{
	snapshot_expose(snapshot, out);
	metric_family(out, "fabprobe_build_info", "The release that wrote these metrics.");
	metric_sample(out, 1, "version", FABPROBE_VERSION);
	metric_single(out, METRIC_ATTACHED, (double)status->attached_ms / 1e3,
		      "When the counters started.");
	add_pacer(&status->pacer, out);
	metric_single(out, "fabprobe_incasts_total", status->incasts, "Incasts detected.");
	add_traffic(&status->counters, out);
	add_sampling_coverage(&snapshot->sampling, out);
	add_unsent(status, snapshot, out);
}

/* One repeated series would make a collector refuse the whole file. */
static bool is_new(const struct finding *finding, const char *where, struct names *seen)
{
	const char *key = arena_printf(&seen->arena, "%s %s", kind_name(finding->kind), where);
	size_t known = seen->texts.count;

	return names_add(seen, key, strlen(key)) == known;
}

static void add_findings(const struct report *report, struct exposition *out, bool loss)
{
	CLEANUP(names_free) struct names seen = {};

	vec_for_each(finding, &report->findings) {
		const char *where = finding_where(finding, &seen.arena);

		if ((!loss || finding->has_loss) && is_new(finding, where, &seen))
			metric_sample(out, loss ? finding->loss : 1, "level",
				      level_name(finding->level), "kind", kind_name(finding->kind),
				      "where", where);
	}
}

/* The nodes at a link's two ends, sorted; or any other finding's node, as the first. */
static void find_devices(const struct finding *finding, struct arena *arena, const char **devices)
{
	const char *const *ends = finding->link.ends;
	bool swap;

	devices[0] = finding->node;
	devices[1] = finding->beyond;
	if (!ends[0])
		return;
	swap = strcmp(ends[0], ends[1]) > 0;
	for (int end = 0; end < 2; end++)
		devices[end != swap] = arena_text(arena, ends[end], strcspn(ends[end], ":"));
}

/*
 * Alertmanager matches labels by name, so a switch is its own peer, to match either end of a link.
 */
static void add_finding_details(const struct report *report, struct exposition *out)
{
	CLEANUP(names_free) struct names seen = {};

	vec_for_each(finding, &report->findings) {
		const char *where = finding_where(finding, &seen.arena), *devices[2],
			   *incident = NULL;

		if (!is_new(finding, where, &seen))
			continue;
		find_devices(finding, &seen.arena, devices);
		if (finding_kinds[finding->kind].subject == SUBJECT_SWITCH)
			devices[1] = devices[0];
		if (finding->incident)
			incident = arena_printf(&seen.arena, "%llu",
						(unsigned long long)finding->incident);
		metric_sample(out, 1, "level", level_name(finding->level), "kind",
			      kind_name(finding->kind), "where", where, "action",
			      action_name(finding->action), "device", devices[0], "peer_device",
			      devices[1], "incident", incident, "next_step", finding->next_step);
	}
}

void metrics_of_report(const struct report *report, struct exposition *out)
{
	size_t counts[LEVEL_INFO + 1] = {};

	vec_for_each(finding, &report->findings)
		counts[finding->level]++;
	metric_single(out, "fabprobe_report_timestamp_seconds", (double)report->time_ms / 1e3,
		      "The end of the report's window.");
	metric_single(out, "fabprobe_report_nodes", report->nodes,
		      "Nodes whose evidence was used.");
	metric_single(out, "fabprobe_report_incasts", report->incasts.count,
		      "Incasts in the report.");
	metric_single(out, "fabprobe_report_background_loss_ratio", report->background,
		      "Loss out and back over a healthy link.");
	metric_family(out, "fabprobe_report_links", "Links, by what is known of them.");
	metric_sample(out, report->healthy_links, "state", "healthy");
	metric_sample(out, report->faulty_links, "state", "faulty");
	metric_sample(out, report->unknown.count, "state", "unknown");
	metric_family(out, "fabprobe_report_findings", "Findings, by level.");
	for (enum level level = 0; level <= LEVEL_INFO; level++)
		metric_sample(out, counts[level], "level", level_name(level));
	metric_family(out, "fabprobe_finding", "One series for each finding.");
	add_findings(report, out, false);
	metric_family(out, "fabprobe_finding_loss_ratio", "The loss of a lossy part.");
	add_findings(report, out, true);
	metric_family(out, "fabprobe_finding_info", "What to do about each finding.");
	add_finding_details(report, out);
}
