// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/text/job.h"

#include "loader/base/clock.h"
#include "user/cli/analysis.h"
#include "user/cli/commands.h"
#include "user/collect/nccl_log.h"
#include "user/collect/slurm.h"
#include "user/render/json/job.h"
#include "user/tools/journal/drains.h"
#include "user/tools/journal/incidents.h"
#include "user/tools/journal/journal.h"

/* With NCCL's default time-out, a queue pair retries for some 30 s before the error is logged. */
#define BEFORE_ERROR_MS 60000
/* A job's last moments reach Prometheus with the next writing of metrics, and the next scrape. */
#define METRICS_LAG_MS 90000

static struct {
	const char *id, *log;
} args;

static void add_names(struct names *to, const struct names *from)
{
	vec_for_each(name, &from->texts)
		names_add(to, *name, strlen(*name));
}

/* A job array or a requeued job has several records, and the question is about them all. */
static int ask_slurm(struct names *nodes, struct period *period)
{
	CLEANUP(slurm_jobs_free) struct slurm_jobs jobs = {};
	int err = slurm_find_job(args.id, &jobs);
	bool running = false;

	vec_for_each(job, &jobs.list) {
		add_names(nodes, &job->nodes);
		period->since_ms =
			period->since_ms ? MIN(period->since_ms, job->start_ms) : job->start_ms;
		period->until_ms = MAX(period->until_ms, job->end_ms);
		running |= !job->end_ms;
	}
	if (running)
		period->until_ms = 0;
	return err;
}

/* Later errors follow from the first, so the period is the time before that one. */
static int read_log(struct job_question *question, struct names *nodes, struct period *period)
{
	const struct topology *topology = question->topology;
	CLEANUP(nccl_log_free) struct nccl_log log = {};
	int err = nccl_log_read(args.log, &log);
	bool has_all = nodes->texts.count, peer_unknown = false;
	uint64_t first_ms = 0;

	add_names(nodes, &log.hosts);
	vec_for_each(error, &log.errors) {
		uint32_t port = topology_find_address(topology, &error->peer);
		const char *peer =
			port == NONE ? NULL : node_name(topology, topology->ports.items[port].node);

		if (peer)
			names_add(nodes, peer, strlen(peer));
		peer_unknown |= !peer && error->status == STATUS_RETRIES_EXCEEDED;
		if (error->time_ms && (!first_ms || error->time_ms < first_ms))
			first_ms = error->time_ms;
	}
	if (first_ms > BEFORE_ERROR_MS) {
		period->since_ms = MAX(period->since_ms, first_ms - BEFORE_ERROR_MS);
		period->until_ms = first_ms;
	}
	if (!has_all && (peer_unknown || nodes->texts.count < 2))
		question->doubt =
			"the log does not say which host was the peer; give --nodes or --id too";
	return err;
}

static int describe_job(struct analysis *analysis, struct names *nodes,
			struct job_question *question)
{
	struct period period = {};
	int err = analysis_prepare(analysis);

	question->topology = analysis->topology;
	/*
	 * The report is of the whole fleet, so that no fault elsewhere is put
	 * down to the job's links.
	 */
	*nodes = TAKE(analysis->nodes, (struct names){});
	question->nodes = nodes;
	if (!err && args.id)
		err = ask_slurm(nodes, &period);
	if (!err && args.log)
		err = read_log(question, nodes, &period);
	if (!err && !nodes->texts.count)
		return fail_input("say which job: --id JOBID, --nodes HOSTLIST or --log FILE");
	period = analysis_default_period(&period);
	if (args.log && !question->doubt && !period.since_ms && !period.until_ms &&
	    !period.window_ns)
		question->doubt =
			"the log gives no time of an error; give --since and --until, or --id";
	question->since_ms = period.since_ms;
	question->until_ms = period.until_ms;
	return err;
}

/* The journal outlasts the evidence, but an answer is worth having without it. */
static void read_journal(const struct job_question *question, struct topology *topology,
			 struct incidents *incidents)
{
	const struct incident_filter filter = { .since_ms = question->since_ms,
						.until_ms = question->until_ms };
	AUTO_DATABASE struct database *journal = NULL;
	CLEANUP(drains_free) struct drains drains = {};
	int err = journal_open(analysis_journal_path(), JOURNAL_READ, &journal);

	if (journal) {
		drains_load(journal, filter.until_ms ? filter.until_ms : wall_ms(), filter.since_ms,
			    &drains);
		drains_mark_topology(&drains, topology);
		incidents_load(journal, &filter, &drains.names, incidents);
		err = database_status(journal);
	}
	if (err)
		notice("incidents are not taken into account: %s", error_message());
	error_clear();
}

/* To have no evidence of that time, or none on this machine, is an answer and not an error. */
static int gather(const struct invocation *call, struct analysis *analysis,
		  struct job_question *question)
{
	int err;

	analysis->overshoot_ms = METRICS_LAG_MS;
	err = analysis_run(call, analysis);
	if (err && analysis_reads_own_maps(call) && error_status() == EXIT_REFUSED)
		question->no_evidence = "evidence; give snapshots, --gather or --prometheus";
	else if (err != -ENODATA)
		return err;
	error_clear();
	return 0;
}

static int run(const struct invocation *call)
{
	CLEANUP(job_answer_free) struct job_answer answer = {};
	AUTO_ANALYSIS struct analysis analysis = {};
	CLEANUP(names_free) struct names nodes = {};
	CLEANUP(incidents_free) struct incidents incidents = {};
	struct job_question question = { .incidents = &incidents };
	int err;

	if (!analysis_has_topology())
		return fail_input(
			"`fabprobe job` needs a topology, to know the job's links: -t FILE");
	err = describe_job(&analysis, &nodes, &question);
	if (!err)
		err = gather(call, &analysis, &question);
	if (err)
		return err;
	if (question.since_ms)
		read_journal(&question, analysis.topology, &incidents);
	job_judge(&question, &analysis.fleet, &analysis.report, &answer);
	if (call->json)
		job_write(&question, &answer, stdout);
	else
		job_print(&question, &answer);
	return answer.verdict == JOB_CLEAN ? EXIT_CLEAN : EXIT_FINDINGS;
}

static const struct option options[] = {
	OPTION("id", OPTION_TEXT, &args.id, .argument = "JOBID",
	       .help = "take the nodes and the period from Slurm"),
	OPTION("log", OPTION_TEXT, &args.log, .argument = "FILE",
	       .help = "take the nodes, and the minute before the first error, from an NCCL log"),
	{},
};

const struct command job_command = {
	.name = "job",
	.summary = "say whether the network troubled a job, was clean, or cannot be judged",
	.operands = "[SNAPSHOT]...",
	.max_operands = ANY_NUMBER,
	.options = options,
	.more_options = analysis_options,
	.examples = EXAMPLES(
		"fabprobe job --id 4711 -t fabric.yaml --prometheus http://prometheus:9090",
		"fabprobe job snapshots/ -t fabric.yaml --nodes gpu[001-064] --since 14:00 --until 14:03",
		"fabprobe job snapshots/ -t fabric.yaml --log slurm-4711.out"),
	.run = run,
};
