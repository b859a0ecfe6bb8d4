// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Snapshots, through the analysis to each form of report. */
#include "selftests/fuzz/fuzz.h"
#include "user/collect/files.h"
#include "user/render/metrics.h"
#include "user/render/text/report.h"

static int take(void *fleet, const struct snapshot *snapshot)
{
	return fleet_add(fleet, snapshot);
}

static void ignore(void *context, const char *why)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	AUTO_FLEET struct fleet fleet = {};
	AUTO_REPORT struct report report = {};
	struct exposition exposition;

	if (snapshots_gather(fuzz_file(data, len),
			     &(struct snapshot_sink){ take, ignore, ignore, &fleet }) ||
	    !fleet.reporters.count)
		return 0;
	fleet_finish(&fleet);
	report_make(&fleet, &(struct report_options){ .min_loss = DEFAULT_MIN_LOSS }, &report);
	report_print(&report);
	report_write(&report, stdout);
	exposition_begin(&exposition, stdout, false);
	metrics_of_report(&report, &exposition);
	exposition_end(&exposition);
	return 0;
}
