// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/gap.h"
#include "user/cli/commands.h"
#include "user/cli/own_plan.h"
#include "user/cli/shared.h"
#include "user/collect/files.h"
#include "user/fabric/import/import.h"
#include "user/lib/file.h"
#include "user/lib/stop.h"
#include "user/model/chunk.h"
#include "user/tools/accept/certificate.h"
#include "user/tools/accept/format.h"
#include "user/tools/accept/run.h"

#define LEAST_MAX_LOSS 1e-9

static struct {
	const char *topology, *plan, *node, *junit, *html;
	uint64_t interval_ns, stamp_port, cpu;
	double max_loss;
	bool dry_run, chunked;
} args = {
	.interval_ns = 250 * FP_NS_PER_US,
	.stamp_port = FP_UDP_STAMP,
	.cpu = ANY_CPU,
	.max_loss = 1e-4,
};

struct job {
	struct topology *topology;
	struct plan plan;
	struct run run;
	struct snapshot own;
	struct fleet fleet;
	struct evidence_gaps gaps;
	struct acceptance acceptance;
	struct new_file junit, html;
};

static void discard_files(struct job *job)
{
	new_file_discard(&job->junit);
	new_file_discard(&job->html);
}

static void job_free(struct job *job)
{
	discard_files(job);
	acceptance_free(&job->acceptance);
	gaps_free(&job->gaps);
	fleet_free(&job->fleet);
	snapshot_free(&job->own);
	free(job->run.request.paths);
	plan_free(&job->plan);
	topology_free(&job->topology);
}

static int take_result(void *job, const struct snapshot *snapshot)
{
	return fleet_add(&((struct job *)job)->fleet, snapshot);
}

static void add_gap(void *job, const struct evidence_gap *gap)
{
	gaps_add(&((struct job *)job)->gaps, gap);
}

static void skip_input(void *job, const char *why)
{
	struct fleet *fleet = &((struct job *)job)->fleet;

	if (fleet->notes.count >= SKIPS_SHOWN)
		return;
	notice("skipped %s", why);
	fleet_note(fleet, "skipped %s", why);
}

static int read_results(const struct invocation *call, struct job *job)
{
	const struct snapshot_sink sink = {
		.take = take_result, .skip = skip_input, .gap = add_gap, .context = job
	};
	int err = args.topology ? topology_load(args.topology, &job->topology) : 0;

	/* A fabric is accepted rack by rack, over hours. */
	job->fleet.timeless = true;
	if (!err)
		err = snapshots_gather_all((const char *const *)call->operands, call->operand_count,
					   &sink);
	if (!err && !job->fleet.reporters.count)
		return fail_input(
			"no result was found; give the output of `fabprobe accept --chunked` or `--json`");
	if (!err && !args.topology)
		notice("without a topology (-t), the links of absent nodes go unnoticed");
	return err;
}

static int prepare(struct job *job)
{
	int err;

	if (!args.topology && !args.plan)
		return fail_input(
			"`fabprobe accept` needs a topology (-t) or a plan (--plan) to test, or results to merge");
	err = own_plan(args.topology, args.plan, args.node, &job->topology, &job->plan);
	if (!err)
		err = run_prepare(&job->plan, args.interval_ns, args.stamp_port,
				  acceptance_probes(args.max_loss), &job->run);
	if (!err)
		err = settings_choose_cpu(&job->run.request.settings, args.cpu);
	if (!err)
		notice("proving a loss of at most %s takes %s probes on each link, and %s",
		       format_percent(args.max_loss).text, format_count(job->run.probes).text,
		       format_duration(job->run.duration_ns).text);
	return err;
}

static void write_estimate(const struct run *run)
{
	struct json json = json_begin(stdout);

	json_count(&json, "probes", run->probes);
	json_count(&json, "duration_ms", DIV_ROUND_UP(run->duration_ns, FP_NS_PER_MS));
	json_end(&json);
}

/* One node's JSON is also its snapshot, which is what merging reads. */
static void write_result(const struct job *job, FILE *out)
{
	struct json json = json_begin(out);

	if (job->own.node)
		snapshot_write_fields(&job->own, &json);
	acceptance_write_fields(&job->acceptance, &json);
	json_end(&json);
}

static void print_result(const struct job *job, bool as_json)
{
	struct chunk_writer writer;

	if (args.chunked) {
		chunks_begin(&writer);
		write_result(job, writer.stream);
		chunks_end(&writer, job->own.node, stdout);
	} else if (as_json) {
		write_result(job, stdout);
	} else {
		acceptance_print(&job->acceptance);
	}
}

static int show(struct job *job, const struct invocation *call)
{
	int junit_err = 0, html_err = 0;

	if (job->junit.stream != stdout && job->html.stream != stdout)
		print_result(job, call->json);
	if (args.junit) {
		acceptance_write_junit(&job->acceptance, job->junit.stream);
		junit_err = new_file_commit(&job->junit);
	}
	if (args.html) {
		certificate_write(&job->acceptance, &job->fleet, job->topology, call->operand_count,
				  job->html.stream);
		html_err = new_file_commit(&job->html);
	}
	return junit_err ? junit_err : html_err;
}

static int test_own_links(const struct invocation *call, struct job *job)
{
	int err;

	stop_catch();
	err = run_perform(call->pin_root, job->topology, &job->run, &job->own);
	if (stop_requested())
		discard_files(job);
	stop_obey();
	return err ? err : fleet_add(&job->fleet, &job->own);
}

static bool is_stdout(const char *path)
{
	return path && !strcmp(path, "-");
}

static int check_options(const struct invocation *call)
{
	if (args.max_loss < LEAST_MAX_LOSS || args.max_loss >= 1)
		return fail_input("--max-loss must be at least 1e-9, and under 100%%");
	if (call->operand_count && (args.plan || args.dry_run || args.cpu != ANY_CPU))
		return fail_input(
			"--plan, --cpu and --dry-run are for a run, not for merging results");
	if (args.chunked && call->operand_count)
		return fail_input("--chunked is for a node's run; merging reads chunks without it");
	if (args.chunked && is_stdout(args.junit))
		return fail_input("--chunked and --junit - both want stdout; give --junit a file");
	if (is_stdout(args.html) && (args.chunked || call->json || is_stdout(args.junit)))
		return fail_input(
			"--html - and another output both want stdout; give --html a file");
	return 0;
}

static int run(const struct invocation *call)
{
	CLEANUP(job_free) struct job job = {};
	int err = check_options(call);

	if (err)
		return err;
	err = call->operand_count ? read_results(call, &job) : prepare(&job);
	if (!err && args.dry_run && call->json)
		write_estimate(&job.run);
	if (err || args.dry_run)
		return err;
	/* First, so that a run is not wasted on a file that cannot be written. */
	err = args.junit ? new_file_open(&job.junit, args.junit) : 0;
	if (!err && args.html)
		err = new_file_open(&job.html, args.html);
	if (!err && !call->operand_count)
		err = test_own_links(call, &job);
	if (err)
		return err;
	fleet_finish(&job.fleet);
	acceptance_make(&job.fleet, job.topology, call->operand_count, args.max_loss,
			&job.acceptance);
	/* Without a topology, nothing else tells that a node's links are absent. */
	if (job.acceptance.outcome == OUTCOME_PASS && gaps_remain(&job.gaps, &job.fleet))
		job.acceptance.outcome = OUTCOME_INCONCLUSIVE;
	err = show(&job, call);
	if (err)
		return err;
	return job.acceptance.outcome == OUTCOME_PASS ? EXIT_CLEAN : EXIT_FINDINGS;
}

static const struct option options[] = {
	TOPOLOGY_OPTION(&args.topology, "the fabric"),
	OPTION("node", OPTION_TEXT, &args.node, .argument = "NAME",
	       .help = "this host in it (default: the host name)"),
	OPTION("plan", OPTION_TEXT, &args.plan, .argument = "FILE",
	       .help = "this host's file from `plan --out`, instead of a topology"),
	OPTION("max-loss", OPTION_FRACTION, &args.max_loss, .argument = "LOSS",
	       .help = "the loss that a link must be proven under (default 0.01%)"),
	OPTION("interval", OPTION_DURATION, &args.interval_ns, .argument = "TIME",
	       .min = 100 * FP_NS_PER_US, .max = FP_NS_PER_S,
	       .help = "between probes of a link (default 250us)"),
	CPU_OPTION(&args.cpu, "keep the run's pacer on this CPU"),
	STAMP_PORT_OPTION(&args.stamp_port),
	OPTION("junit", OPTION_TEXT, &args.junit, .argument = "FILE",
	       .help = "write the verdicts there as JUnit XML too; for -, print only that"),
	OPTION("html", OPTION_TEXT, &args.html, .argument = "FILE",
	       .help = "write a certificate there as one web page too; for -, print only that"),
	CHUNKED_OPTION(&args.chunked),
	OPTION("dry-run", OPTION_FLAG, &args.dry_run, .help = "only say how long it would take"),
	{},
};

const struct command accept_command = {
	.name = "accept",
	.summary = "prove this node's links clean, or merge many nodes' results into one verdict",
	.operands = "[RESULT]...",
	.max_operands = ANY_NUMBER,
	.options = options,
	.examples = EXAMPLES(
		"fabprobe accept -t fabric.yaml --max-loss 1e-5",
		"pdsh -w gpu[001-512] fabprobe accept -t fabric.yaml --chunked | fabprobe accept -t fabric.yaml - --junit fabric.xml"),
	.run = run,
};
