// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/text/report.h"

#include <string.h>

#include "user/cli/analysis.h"
#include "user/cli/commands.h"
#include "user/lib/file.h"
#include "user/lib/output/table.h"
#include "user/render/html/html.h"
#include "user/render/metrics.h"
#include "user/tools/act/exec.h"

static struct {
	const char *metrics, *html;
	struct exec_options exec;
} args = { .exec = { .limit = 3, .timeout_ns = 60 * FP_NS_PER_S } };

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

static int show(const struct analysis *analysis, bool json)
{
	int err = 0;

	if (!is_stdout(args.metrics) && !is_stdout(args.html))
		print(analysis, json);
	if (args.metrics)
		err = write_metrics(&analysis->report, json && is_stdout(args.metrics));
	if (!err && args.html)
		err = html_save(&analysis->report, &analysis->fleet, analysis->topology, args.html);
	return err;
}

static int run(const struct invocation *call)
{
	AUTO_ANALYSIS struct analysis analysis = {};
	int err;

	if (args.exec.dry_run && !args.exec.command)
		return fail_input("--dry-run goes with --exec");
	if (is_stdout(args.html) && (call->json || is_stdout(args.metrics)))
		return fail_input("--html - and %s both want stdout; give --html a file",
				  call->json ? "--json" : "--metrics -");
	err = analysis_run(call, &analysis);
	if (!err)
		err = show(&analysis, call->json);
	if (!err && args.exec.command) {
		fflush(stdout);
		err = exec_findings(&analysis.report, &args.exec);
	}
	return err ? err : (int)report_status(&analysis.report);
}

const struct command report_command = {
	.name = "report",
	.summary = "name faulty links and switches, and show incasts, for this node or a fleet",
	.operands = "[SNAPSHOT]...",
	.max_operands = ANY_NUMBER,
	.options = analysis_options,
	.more_options =
		(const struct option[]){
			OPTION("html", OPTION_TEXT, &args.html, .argument = "FILE",
			       .help = "write the report there as one web page too; for -, print only that"),
			OPTION("metrics", OPTION_TEXT, &args.metrics, .argument = "FILE",
			       .help = "write the findings there as metrics too; for -, print only those"),
			OPTION("exec", OPTION_TEXT, &args.exec.command, .argument = "COMMAND",
			       .help = "run this for each new failure or warning, which it gets as JSON on stdin"),
			OPTION("dry-run", OPTION_FLAG, &args.exec.dry_run,
			       .help = "only say what --exec would run for"),
			OPTION("exec-limit", OPTION_COUNT, &args.exec.limit, .argument = "N",
			       .min = 1, .max = 100000,
			       .help = "run it at most so often in any hour (default 3)"),
			OPTION("exec-timeout", OPTION_DURATION, &args.exec.timeout_ns,
			       .argument = "TIME", .min = FP_NS_PER_MS, .max = 86400 * FP_NS_PER_S,
			       .help = "kill it after this long (default 1m)"),
			OPTION("state", OPTION_TEXT, &args.exec.state, .argument = "FILE",
			       .help = "where --exec remembers what it has done (default: see the manual)"),
			{},
		},
	.examples = EXAMPLES(
		"fabprobe report", "fabprobe report snapshots/ -t fabric.yaml --html report.html",
		"srun fabprobe snapshot --chunked | fabprobe report -",
		"fabprobe report --prometheus http://prometheus:9090 --exec ./drain.sh --dry-run"),
	.run = run,
};
