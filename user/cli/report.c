// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/text/report.h"

#include <signal.h>

#include "user/analysis/capacity.h"
#include "user/analysis/proof.h"
#include "user/cli/analysis.h"
#include "user/cli/commands.h"
#include "user/cli/shared.h"
#include "user/lib/file.h"
#include "user/lib/output/table.h"
#include "user/render/html/html.h"
#include "user/render/metrics.h"
#include "user/tools/act/exec.h"
#include "user/tools/journal/journal.h"
#include "user/tools/journal/record.h"

static struct {
	const char *metrics, *html, *exec_for;
	bool record;
	double max_loss;
	struct exec_options exec;
	struct drain_guard guard;
} args = {
	.exec = { .limit = 3, .timeout_ns = 60 * FP_NS_PER_S },
	.guard.min_share = DEFAULT_MIN_SHARE,
};

static int write_metrics(const struct report *report, bool json)
{
	CLEANUP(new_file_discard) struct new_file file = {};
	int err = new_file_open(&file, args.metrics);
	struct exposition exposition;

	if (err)
		return err;
	exposition_begin(&exposition, file.stream, json);
	metrics_of_report(report, &exposition);
	exposition_end(&exposition);
	return new_file_commit(&file);
}

static bool is_stdout(const char *path)
{
	return path && !strcmp(path, "-");
}

static void print(const struct analysis *analysis, bool json)
{
	if (json) {
		report_write(&analysis->report, stdout);
		return;
	}
	report_print(&analysis->report);
	if (analysis->own.paths.count) {
		say_blank();
		paths_print(&analysis->own);
	}
}

/* The first error is returned, but no output is left out on account of another. */
static int show(const struct analysis *analysis, bool json)
{
	int metrics_err = 0, html_err = 0;

	if (!is_stdout(args.metrics) && !is_stdout(args.html))
		print(analysis, json);
	if (args.metrics)
		metrics_err = write_metrics(&analysis->report, json && is_stdout(args.metrics));
	if (args.html)
		html_err = html_save(&analysis->report, &analysis->fleet, analysis->topology,
				     args.html);
	return metrics_err ? metrics_err : html_err;
}

static int read_actions(void)
{
	AUTO_FREE char *list = xstrdup(args.exec_for);

	for (char *rest = list, *word; (word = strsep(&rest, ","));) {
		enum action action = ACTION_DRAIN;

		while (action <= ACTION_NONE && strcmp(word, action_name(action)) != 0)
			action++;
		if (action > ACTION_NONE)
			return fail_input(
				"--exec-for has \"%s\"; write any of drain, configure, investigate and none",
				word);
		args.exec.actions |= 1U << action;
	}
	if (!(args.exec.actions & 1U << ACTION_DRAIN))
		return 0;
	args.exec.guard = &args.guard;
	if (!analysis_has_topology())
		return fail_input(
			"--exec-for drain needs a topology, to count the paths that are left: -t FILE");
	return 0;
}

static int check_options(bool json)
{
	if (!args.exec.command && (args.exec.dry_run || args.exec_for))
		return fail_input("%s goes with --exec",
				  args.exec_for ? "--exec-for" : "--dry-run");
	if (is_stdout(args.html) && (json || is_stdout(args.metrics)))
		return fail_input("--html - and %s both want stdout; give --html a file",
				  json ? "--json" : "--metrics -");
	return args.exec_for ? read_actions() : 0;
}

/* Without --record, trouble with the journal is in the report's notes already. */
static int use_journal(struct analysis *analysis)
{
	AUTO_DATABASE struct database *journal = NULL;
	int err = journal_open(analysis_journal_path(), args.record ? JOURNAL_WRITE : JOURNAL_READ,
			       &journal);

	if (journal && args.record) {
		journal_record(journal, &analysis->fleet, analysis->topology, &analysis->report,
			       &analysis->drains.names);
		err = database_commit(journal);
	}
	if (journal && !err)
		journal_annotate(journal, &analysis->report);
	if (args.record)
		return err;
	error_clear();
	return 0;
}

static int act(const struct analysis *analysis)
{
	int err;

	fflush(stdout);
	args.guard.topology = analysis->topology;
	args.guard.journal_path = analysis_journal_path();
	args.guard.dry_run = args.exec.dry_run;
	err = exec_findings(&analysis->report, &args.exec);
	drain_guard_end(&args.guard);
	return err;
}

static int run(const struct invocation *call)
{
	AUTO_ANALYSIS struct analysis analysis = {};
	int err = check_options(call->json), errs[3];

	if (!err)
		err = analysis_run(call, &analysis);
	if (err)
		return err;
	if (args.max_loss)
		proof_demand(&analysis.fleet, analysis_has_host_scope(), args.max_loss,
			     &analysis.report);
	/* A reader that has gone must not end this process before it has acted. */
	if (args.exec.command)
		signal(SIGPIPE, SIG_IGN);
	errs[0] = use_journal(&analysis);
	errs[1] = show(&analysis, call->json);
	errs[2] = args.exec.command ? act(&analysis) : 0;
	for (size_t i = 0; i < ARRAY_SIZE(errs); i++)
		if (errs[i])
			return errs[i];
	return (int)report_status(&analysis.report);
}

static const struct option options[] = {
	OPTION("html", OPTION_TEXT, &args.html, .argument = "FILE",
	       .help = "write the report there as one web page too; for -, print only that"),
	OPTION("metrics", OPTION_TEXT, &args.metrics, .argument = "FILE",
	       .help = "write the findings there as metrics too; for -, print only those"),
	OPTION("max-loss", OPTION_FRACTION, &args.max_loss, .argument = "LOSS",
	       .help = "warn too unless the probed links are proven to lose less than this"),
	OPTION("record", OPTION_FLAG, &args.record, .help = "file the findings as incidents too"),
	OPTION("exec", OPTION_TEXT, &args.exec.command, .argument = "COMMAND",
	       .help = "run this for each new failure or warning, which it gets as JSON on stdin"),
	OPTION("exec-for", OPTION_TEXT, &args.exec_for, .argument = "ACTION,...",
	       .help = "only for findings with these actions; for drain, only where that is safe"),
	MIN_SHARE_OPTION(&args.guard.min_share),
	OPTION("exec-breaker", OPTION_COUNT, &args.guard.most_at_once, .argument = "N", .min = 1,
	       .max = 1000000,
	       .help = "drain nothing while more parts than this call for it (default 3 to 10, by the fabric's size)"),
	OPTION("dry-run", OPTION_FLAG, &args.exec.dry_run,
	       .help = "only say what --exec would run for"),
	OPTION("exec-limit", OPTION_COUNT, &args.exec.limit, .argument = "N", .min = 1,
	       .max = 100000, .help = "run it at most so often in any hour (default 3)"),
	OPTION("exec-timeout", OPTION_DURATION, &args.exec.timeout_ns, .argument = "TIME",
	       .min = FP_NS_PER_MS, .max = 86400 * FP_NS_PER_S,
	       .help = "kill it after this long (default 1m)"),
	OPTION("state", OPTION_TEXT, &args.exec.state, .argument = "FILE",
	       .help = "where --exec remembers what it has done (default: see the manual)"),
	{},
};

const struct command report_command = {
	.name = "report",
	.summary = "name faulty links and switches, and show incasts, for this node or a fleet",
	.operands = "[SNAPSHOT]...",
	.max_operands = ANY_NUMBER,
	.options = analysis_options,
	.more_options = options,
	.examples = EXAMPLES(
		"fabprobe report", "fabprobe report snapshots/ -t fabric.yaml --html report.html",
		"srun fabprobe snapshot --chunked | fabprobe report -",
		"fabprobe report --prometheus http://prometheus:9090 --exec ./drain.sh --dry-run"),
	.run = run,
};
