// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/output/report.h"

#include "user/cli/analysis.h"
#include "user/cli/commands.h"
#include "user/output/table.h"

static int run(const struct invocation *call)
{
	AUTO_ANALYSIS struct analysis analysis = {};
	int err = analysis_run(call, &analysis);

	if (err)
		return err;
	if (call->json) {
		report_write(&analysis.report, stdout);
	} else {
		report_print(&analysis.report);
		if (analysis.own.paths.count) {
			say_blank();
			paths_print(&analysis.own);
		}
	}
	return report_status(&analysis.report);
}

const struct command report_command = {
	.name = "report",
	.summary = "name faulty links and switches, and show incasts, for this node or a fleet",
	.operands = "[SNAPSHOT]...",
	.max_operands = ANY_NUMBER,
	.options = analysis_options,
	.examples = EXAMPLES("fabprobe report", "fabprobe report snapshots/ -t fabric.yaml",
			     "srun fabprobe snapshot | fabprobe report -"),
	.run = run,
};
