// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/text/job.h"

#include "user/lib/output/table.h"
#include "user/render/text/incast.h"
#include "user/render/text/report.h"

#define FINDINGS_SHOWN 20
#define MISSING_SHOWN 10

static void print_findings(const findings_t *findings)
{
	struct table table = TABLE("KIND", "FINDING");

	for (size_t i = 0; i < MIN(findings->count, FINDINGS_SHOWN); i++) {
		const struct finding *finding = &findings->items[i];

		table_text(&table, kind_name(finding->kind));
		table_text(&table, finding->message);
		if (!finding->counts.sent)
			continue;
		table_text(&table, "");
		table_text(&table, finding_evidence_text(finding, &table.arena));
	}
	table_print(&table);
	if (findings->count > FINDINGS_SHOWN)
		say("And %zu lesser findings; --json lists them all.",
		    findings->count - FINDINGS_SHOWN);
}

void job_print(const struct job_question *question, const struct job_answer *answer)
{
	size_t nodes = question->nodes->texts.count;

	if (answer->verdict == JOB_NETWORK)
		say_in(COLOUR_RED, "network: the job's %s node%s met trouble in the fabric.",
		       format_count(nodes).text, plural(nodes));
	else if (answer->verdict == JOB_CLEAN)
		say_in(COLOUR_GREEN,
		       "clean: each of the %s links that the job can use is proven to lose under %s, and no incast is on record.",
		       format_count(answer->links).text, format_percent(answer->loss_bound).text);
	else
		say_in(COLOUR_YELLOW,
		       "unknown: no fault was found, but the evidence does not clear the fabric.");
	if (question->since_ms)
		say("The period is from %s to %s.", format_time(question->since_ms).text,
		    question->until_ms ? format_time(question->until_ms).text :
					 "the latest evidence");
	if (answer->findings.count)
		print_findings(&answer->findings);
	if (answer->incasts.count)
		incasts_print(&answer->incasts);
	if (answer->verdict != JOB_UNKNOWN)
		return;
	for (size_t i = 0; i < MIN(answer->missing.count, MISSING_SHOWN); i++)
		say("Missing: %s.", answer->missing.items[i]);
	if (answer->missing.count > MISSING_SHOWN)
		say("And %zu more; --json lists them all.", answer->missing.count - MISSING_SHOWN);
}
