// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Snapshots, through the analysis to each form of report. */
#include "selftests/fuzz/fuzz.h"
#include "user/collect/files.h"
#include "user/model/chunk.h"
#include "user/render/metrics.h"
#include "user/render/text/report.h"

static int take(void *fleet, const struct snapshot *snapshot)
{
	return fleet_add(fleet, snapshot);
}

static void ignore(void *context, const char *why)
{
}

static void ignore_gap(void *context, const struct evidence_gap *gap)
{
}

/* Random bytes never have a chunk's checksum, so the input is also read as the writer chunks it. */
static const char *chunked_file(const uint8_t *data, size_t len)
{
	AUTO_FREE char *text = NULL;
	struct chunk_writer writer;
	size_t text_len;
	FILE *out = open_memstream(&text, &text_len);

	chunks_begin(&writer);
	fwrite(data, 1, len, writer.stream);
	chunks_end(&writer, "h1", out);
	fclose(out);
	/* The input's last byte says how much of the end to cut off. */
	if (len && data[len - 1] > INT8_MAX)
		text_len -= MIN(text_len, (size_t)(data[len - 1] - INT8_MAX));
	return fuzz_file((const uint8_t *)text, text_len);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	AUTO_FLEET struct fleet fleet = {};
	AUTO_REPORT struct report report = {};
	const struct snapshot_sink sink = {
		.take = take, .skip = ignore, .gap = ignore_gap, .context = &fleet
	};
	struct exposition exposition;

	if (snapshots_gather(fuzz_file(data, len), &sink) ||
	    snapshots_gather(chunked_file(data, len), &sink) || !fleet.reporters.count)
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
