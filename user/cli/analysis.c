// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/cli/analysis.h"

#include <string.h>

#include "user/analysis/recovery.h"
#include "user/cli/shared.h"
#include "user/cli/switch_counters.h"
#include "user/collect/files.h"
#include "user/collect/launcher.h"
#include "user/collect/prometheus/prometheus.h"
#include "user/collect/queue_pair.h"
#include "user/collect/slurm.h"
#include "user/collect/snapshot.h"
#include "user/fabric/import/import.h"
#include "user/lib/hostlist.h"
#include "user/lib/output/progress.h"
#include "user/tools/journal/drains.h"
#include "user/tools/journal/journal.h"

enum scope {
	SCOPE_FABRIC,
	SCOPE_HOST
};

static struct {
	const char *topology, *nodes, *gather;
	struct period period;
	uint64_t scope;
	const char *db;
	bool slurm;
	double min_loss;
	struct query_options query;
	texts_t headers, matches;
	struct switch_choices switches;
} args = { .min_loss = DEFAULT_MIN_LOSS, .query.timeout_ns = 30 * FP_NS_PER_S };

const struct option analysis_options[] = {
	TOPOLOGY_OPTION(
		&args.topology,
		"the fabric: adds silent nodes, unprobed links, drained parts and hosts' names"),
	PERIOD_OPTIONS(args.period),
	OPTION("nodes", OPTION_TEXT, &args.nodes, .argument = "HOSTLIST",
	       .help = "only the parts that these nodes can use, as in gpu[001-064]"),
	OPTION("scope", OPTION_CHOICE, &args.scope, .argument = "fabric|host",
	       .help = "host: fail only on the reporting nodes' own links"),
	OPTION("min-loss", OPTION_FRACTION, &args.min_loss, .argument = "LOSS",
	       .help = "the least loss that is a finding (default 0.01%)"),
	DB_OPTION(&args.db),
	OPTION("slurm", OPTION_FLAG, &args.slurm,
	       .help = "take the nodes that Slurm has down or drained as drained"),
	OPTION("gather", OPTION_TEXT, &args.gather, .argument = "COMMAND",
	       .help = "take the snapshots that this prints, as in 'pdsh -a fabprobe snapshot --chunked'"),
	OPTION("prometheus", OPTION_TEXT, &args.query.url, .argument = "URL",
	       .help = "take the evidence from this server; the window is then 5m by default"),
	OPTION("match", OPTION_TEXTS, &args.matches, .argument = "LABEL=VALUE,...",
	       .help = "only Prometheus's series with these labels, as in cluster=east"),
	SWITCH_COUNTER_OPTIONS(args.switches),
	OPTION("token-file", OPTION_TEXT, &args.query.token_file, .argument = "FILE",
	       .help = "a bearer token for Prometheus"),
	OPTION("header", OPTION_TEXTS, &args.headers, .argument = "HEADER",
	       .help = "send this with each query, as in 'X-Scope-OrgID: gpu'; may be repeated"),
	OPTION("ca-file", OPTION_TEXT, &args.query.ca_file, .argument = "FILE",
	       .help = "the certificates to check Prometheus's against"),
	OPTION("cert-file", OPTION_TEXT, &args.query.cert_file, .argument = "FILE",
	       .help = "a client certificate for Prometheus, in PEM"),
	OPTION("key-file", OPTION_TEXT, &args.query.key_file, .argument = "FILE",
	       .help = "that certificate's key, unless --cert-file holds it too"),
	OPTION("timeout", OPTION_DURATION, &args.query.timeout_ns, .argument = "TIME",
	       .min = FP_NS_PER_MS, .max = 3600 * FP_NS_PER_S,
	       .help = "of --gather, or of each query to Prometheus and its retries (default 30s)"),
	{},
};

#define fail_no_data(...) (error_record(EXIT_BAD_INPUT, __VA_ARGS__), -ENODATA)

static bool is_in_period(const struct snapshot *snapshot)
{
	return snapshot->time_ms >= args.period.since_ms &&
	       (!args.period.until_ms ||
		snapshot->time_ms <= args.period.until_ms + snapshot->window_ms);
}

static bool is_wanted(struct analysis *analysis, const char *node)
{
	if (!analysis->nodes.texts.count)
		return true;
	if (!analysis->node_index.owners.count)
		for (uint32_t id = 0; id < analysis->nodes.texts.count; id++)
			host_index_add(&analysis->node_index, names_text(&analysis->nodes, id), id);
	return host_index_find(&analysis->node_index, node) != NONE;
}

static int take_snapshot(void *context, const struct snapshot *snapshot)
{
	struct analysis *analysis = context;

	return fleet_add(&analysis->fleet, snapshot);
}

static int take_stored(void *context, const struct snapshot *snapshot)
{
	return is_in_period(snapshot) ? take_snapshot(context, snapshot) : 0;
}

static void skip_input(void *context, const char *why)
{
	struct analysis *analysis = context;

	if (++analysis->skipped > SKIPS_SHOWN)
		return;
	notice("skipped %s", why);
	fleet_note(&analysis->fleet, "skipped %s", why);
}

static void add_remark(void *context, const char *text)
{
	fleet_note(&((struct analysis *)context)->fleet, "%s", text);
}

static void add_gap(void *context, const struct evidence_gap *gap)
{
	struct analysis *analysis = context;

	if (!gap->node || is_wanted(analysis, gap->node))
		gaps_add(&analysis->gaps, gap);
}

static struct snapshot_sink sink_of(struct analysis *analysis,
				    int (*take)(void *, const struct snapshot *))
{
	return (struct snapshot_sink){
		.take = take,
		.skip = skip_input,
		.gap = add_gap,
		.remark = add_remark,
		.context = analysis,
	};
}

/* Moves the period's end and not its start. */
static void overshoot(struct period *period, uint64_t by_ms)
{
	uint64_t window_ns = period->window_ns ? period->window_ns : PROMETHEUS_WINDOW_NS;

	if (!period->since_ms)
		period->since_ms =
			period->until_ms - MIN(period->until_ms, window_ns / FP_NS_PER_MS);
	period->until_ms += by_ms;
}

static struct prometheus_request prometheus_request(void)
{
	struct prometheus_request request = {
		.query = args.query,
		.period = args.period,
		.matches = args.matches.items,
		.match_count = args.matches.count,
	};

	request.query.headers = args.headers.items;
	request.query.header_count = args.headers.count;
	return request;
}

static int read_switches(struct analysis *analysis)
{
	struct prometheus_request request = prometheus_request();

	return switch_counters_add(&args.switches, &request, &analysis->fleet, &analysis->gaps);
}

static int read_prometheus(const struct invocation *call, struct analysis *analysis)
{
	struct snapshot_sink sink = sink_of(analysis, take_snapshot);
	struct prometheus_request request = prometheus_request();
	int err;

	if (call->operand_count)
		return fail_input("give snapshots or --prometheus, not both");
	if (request.period.until_ms && analysis->overshoot_ms)
		overshoot(&request.period, analysis->overshoot_ms);
	err = prometheus_gather(&request, &sink);
	if (!err && !analysis->fleet.reporters.count && analysis->gaps.list.count)
		return fail_no_data("Prometheus has no node's evidence: %s",
				    analysis->gaps.list.items[0].message);
	return err;
}

/* A launcher fails whenever a node is down, and then a topology names that node as silent. */
static int run_launcher(struct analysis *analysis, const struct snapshot_sink *sink)
{
	AUTO_FREE char *failure = NULL;
	int err = launcher_gather(args.gather, args.query.timeout_ns, sink, &failure);

	if (err || !failure)
		return err;
	if (!analysis->fleet.reporters.count)
		return fail_system(-ECANCELED, "%s, and printed no snapshot", failure);
	if (analysis->topology)
		add_remark(analysis, failure);
	else
		add_gap(analysis,
			&(struct evidence_gap){
				.message = failure,
				.next_step =
					"give a topology (-t), to learn which nodes are missing",
			});
	return 0;
}

static const char *source_text(const struct invocation *call)
{
	if (args.gather)
		return "the output of --gather";
	return strcmp(call->operands[0], "-") != 0 ? call->operands[0] : "stdin";
}

static int read_snapshots(const struct invocation *call, struct analysis *analysis)
{
	struct snapshot_sink sink = sink_of(analysis, take_stored);
	bool filtered = args.period.since_ms || args.period.until_ms;
	int err;

	analysis->fleet.period = filtered;
	if (args.period.window_ns)
		notice("--window does not apply to stored snapshots; give it to `fabprobe snapshot`");
	if (args.gather)
		err = run_launcher(analysis, &sink);
	else
		err = snapshots_gather_all((const char *const *)call->operands, call->operand_count,
					   &sink);
	if (analysis->skipped > SKIPS_SHOWN)
		fleet_note(&analysis->fleet, "skipped %s more pieces of input",
			   format_count(analysis->skipped - SKIPS_SHOWN).text);
	if (err || analysis->fleet.reporters.count)
		return err;
	error_record(EXIT_BAD_INPUT,
		     "no snapshot%s was found in %s%s; give the output of `fabprobe snapshot`",
		     filtered ? " of those nodes and that time" : "", source_text(call),
		     call->operand_count > 1 ? " or the rest" : "");
	return filtered ? -ENODATA : -EINVAL;
}

static int read_own(const struct invocation *call, struct analysis *analysis)
{
	AUTO_INSTANCE struct instance *instance = NULL;
	int err = instance_open(call->pin_root, &instance);

	if (!err)
		err = snapshot_collect(instance, &args.period, &analysis->own);
	instance_close(&instance);
	if (err)
		return err;
	if (analysis->own.incasts.count)
		queue_pairs_collect(&analysis->own.arena, &analysis->own.queue_pairs);
	return take_snapshot(analysis, &analysis->own);
}

bool analysis_has_topology(void)
{
	return args.topology;
}

bool analysis_has_host_scope(void)
{
	return args.scope == SCOPE_HOST;
}

const char *analysis_journal_path(void)
{
	return args.db;
}

bool analysis_reads_own_maps(const struct invocation *call)
{
	return !call->operand_count && !args.query.url && !args.gather;
}

/* A repair that `undrain` has proven must not be undone by the losses that came before it. */
static void extend_proven_drains(struct database *journal, struct analysis *analysis)
{
	uint64_t time_ms = analysis->fleet.time_ms;
	CLEANUP(drains_free) struct drains recent = {};

	drains_load(journal, time_ms - MIN(time_ms, REPAIR_SHADOW_MS + FLEET_SKEW_MS), time_ms,
		    &recent);
	vec_for_each(drain, &recent.list) {
		if (drain->until_ms > time_ms || !repair_is_in_window(drain, &analysis->fleet))
			continue;
		drains_add(&analysis->drains, drain);
		fleet_note(
			&analysis->fleet,
			"%s counts as drained, since this window reaches back before its repair was proven",
			drain_place(drain, &recent.arena));
	}
	arena_absorb(&analysis->drains.arena, &recent.arena);
}

/* A report is worth having without its drains, so trouble with them is only noted. */
static void load_drains(struct analysis *analysis)
{
	uint64_t time_ms = analysis->fleet.time_ms;
	uint64_t since_ms = args.period.since_ms ? MIN(args.period.since_ms, time_ms) : time_ms;
	AUTO_DATABASE struct database *journal = NULL;
	int err = journal_open(args.db, JOURNAL_READ, &journal);

	if (journal) {
		/*
		 * A part that was drained for only some of the period carried traffic for the rest.
		 */
		drains_load(journal, time_ms, since_ms, &analysis->drains);
		if (!args.period.since_ms)
			extend_proven_drains(journal, analysis);
		err = database_status(journal);
	}
	if (err)
		fleet_note(&analysis->fleet, "drains are not honoured: %s", error_message());
	error_clear();
	if (args.slurm && slurm_down_nodes(&analysis->drains.names))
		fleet_note(&analysis->fleet, "Slurm's down nodes are not known: %s",
			   error_message());
	error_clear();
	if (analysis->topology)
		drains_mark_topology(&analysis->drains, analysis->topology);
}

static int refuse_nodes(const struct analysis *analysis)
{
	if (analysis->own.node)
		return fail_no_data(
			"this node, %s, is not among --nodes; give the other nodes' snapshots",
			analysis->own.node);
	return fail_no_data("no snapshot of those nodes and that time was found; check --nodes");
}

int analysis_prepare(struct analysis *analysis)
{
	int err = args.nodes ? hostlist_expand(args.nodes, &analysis->nodes) : 0;

	analysis->prepared = true;
	if (!err && args.topology)
		err = topology_load(args.topology, &analysis->topology);
	return err;
}

struct period analysis_default_period(const struct period *period)
{
	if (!args.period.since_ms && !args.period.window_ns)
		args.period.since_ms = period->since_ms;
	if (!args.period.until_ms)
		args.period.until_ms = period->until_ms;
	return args.period;
}

static int read_evidence(const struct invocation *call, struct analysis *analysis)
{
	if (args.query.url)
		return read_prometheus(call, analysis);
	if (analysis_reads_own_maps(call))
		return read_own(call, analysis);
	return read_snapshots(call, analysis);
}

static int analyse(const struct invocation *call, struct analysis *analysis)
{
	int err = analysis->prepared ? 0 : analysis_prepare(analysis);

	analysis->fleet.topology = analysis->topology;
	if (args.period.until_ms && args.period.since_ms > args.period.until_ms)
		return fail_input("--since is later than --until");
	if (args.matches.count && !args.query.url)
		return fail_input("--match goes with --prometheus");
	if (args.gather && (args.query.url || call->operand_count))
		return fail_input("give only one of snapshots, --gather and --prometheus");
	if (!err)
		err = read_evidence(call, analysis);
	if (err)
		return err;
	progress_show("locating faults from %s snapshot%s",
		      format_count(analysis->fleet.reporters.count).text,
		      plural(analysis->fleet.reporters.count));
	fleet_finish(&analysis->fleet);
	err = read_switches(analysis);
	if (err)
		return err;
	load_drains(analysis);
	report_make(&analysis->fleet,
		    &(struct report_options){
			    .topology = analysis->topology,
			    .nodes = analysis->nodes.texts.count ? &analysis->nodes : NULL,
			    .gaps = &analysis->gaps,
			    .drained = &analysis->drains.names,
			    .min_loss = args.min_loss,
			    .host_scope = args.scope == SCOPE_HOST,
			    .one_node = analysis->own.node || args.scope == SCOPE_HOST,
		    },
		    &analysis->report);
	if (analysis->nodes.texts.count && !analysis->report.nodes && !analysis->gaps.list.count)
		return refuse_nodes(analysis);
	return 0;
}

int analysis_run(const struct invocation *call, struct analysis *analysis)
{
	int err;

	progress_begin();
	err = analyse(call, analysis);
	progress_end();
	return err;
}

void analysis_free(struct analysis *analysis)
{
	report_free(&analysis->report);
	drains_free(&analysis->drains);
	snapshot_free(&analysis->own);
	gaps_free(&analysis->gaps);
	fleet_free(&analysis->fleet);
	names_free(&analysis->nodes);
	host_index_free(&analysis->node_index);
	topology_free(&analysis->topology);
}
