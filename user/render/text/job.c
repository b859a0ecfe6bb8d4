// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/text/job.h"

#include "user/lib/output/table.h"
#include "user/render/text/incast.h"
#include "user/render/text/report.h"

#define ROWS_SHOWN 20
#define LINES_SHOWN 10

static void add_times(struct table *table, uint64_t from_ms, uint64_t to_ms)
{
	table_printf(table, "%s to %s", format_time(from_ms).text, format_time(to_ms).text);
}

static void print_rows(struct table *table, size_t count, const char *things)
{
	say_blank();
	table_print(table);
	if (count > ROWS_SHOWN)
		say("And %zu more %s; --json lists them all.", count - ROWS_SHOWN, things);
}

static void print_faults(const struct job_answer *answer)
{
	struct table table = TABLE("WHEN", "KIND", "FINDING");

	for (size_t i = 0; i < MIN(answer->faults.count, ROWS_SHOWN); i++) {
		const struct job_fault *fault = &answer->faults.items[i];

		add_times(&table, fault->from_ms, fault->to_ms);
		table_text(&table, kind_name(fault->finding->kind));
		table_text(&table, fault->finding->message);
		if (!fault->finding->counts.sent)
			continue;
		table_text(&table, "");
		table_text(&table, "");
		table_text(&table, finding_evidence_text(fault->finding, &table.arena));
	}
	print_rows(&table, answer->faults.count, "findings");
}

static void print_incidents(const struct job_answer *answer)
{
	struct table table = TABLE("WHEN", ">INCIDENT", "ON RECORD");

	for (size_t i = 0; i < MIN(answer->incidents.count, ROWS_SHOWN); i++) {
		const struct incident *incident = answer->incidents.items[i];

		add_times(&table, incident->first_ms, incident->last_ms);
		table_printf(&table, "%llu", (unsigned long long)incident->id);
		table_text(&table, incident->message);
	}
	print_rows(&table, answer->incidents.count, "incidents");
}

static void print_pauses(const struct job_answer *answer)
{
	struct table table = TABLE("WHEN", ">PAUSED", "PORT", "BY");

	for (size_t i = 0; i < MIN(answer->pauses.count, ROWS_SHOWN); i++) {
		const struct job_pause *pause = &answer->pauses.items[i];

		add_times(&table, pause->from_ms, pause->to_ms);
		table_printf(&table, "%s%s", pause->at_most ? "up to " : "",
			     format_percent(pause->paused).text);
		table_text(&table, pause->port);
		table_text(&table, pause->root ? pause->root : "-");
	}
	print_rows(&table, answer->pauses.count, "paused ports");
}

static void print_lines(const char *heading, const char *const *lines, size_t count)
{
	for (size_t i = 0; i < MIN(count, LINES_SHOWN); i++)
		say("%s: %s.", heading, lines[i]);
	if (count > LINES_SHOWN)
		say("And %zu more; --json lists them all.", count - LINES_SHOWN);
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
		       "unknown: no fault is known to have met the job, but the evidence does not clear the fabric.");
	if (question->since_ms)
		say("The period is from %s to %s.", format_time(question->since_ms).text,
		    question->until_ms ? format_time(question->until_ms).text :
					 "the latest evidence");
	if (answer->verdict == JOB_UNKNOWN)
		print_lines("Missing", answer->missing.items, answer->missing.count);
	print_lines("Note", answer->notes.items, answer->notes.count);
	if (answer->faults.count)
		print_faults(answer);
	if (answer->incidents.count)
		print_incidents(answer);
	if (answer->incasts.count) {
		say_blank();
		incasts_print(&answer->incasts);
	}
	if (answer->pauses.count)
		print_pauses(answer);
}
