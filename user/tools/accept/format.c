// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/accept/format.h"

#include "user/lib/output/table.h"
#include "user/render/text/report.h"
#include <string.h>

#define LINKS_SHOWN 200

void acceptance_print(const struct acceptance *acceptance)
{
	static const enum colour colours[OUTCOMES] = {
		[OUTCOME_FAIL] = COLOUR_RED,
		[OUTCOME_INCONCLUSIVE] = COLOUR_YELLOW,
		[OUTCOME_PASS] = COLOUR_GREEN,
	};
	struct table table = TABLE("VERDICT", "LINK", ">SENT", ">LOST", ">LOSS UNDER", "WHY");
	const size_t *counts = acceptance->counts;

	for (size_t i = 0; i < MIN(acceptance->links.count, LINKS_SHOWN); i++) {
		const struct link_verdict *verdict = &acceptance->links.items[i];

		table_text(&table, outcome_name(verdict->outcome));
		table_colour(&table, colours[verdict->outcome]);
		table_printf(&table, "%s - %s", verdict->link.ends[0], verdict->link.ends[1]);
		table_text(&table, format_count(verdict->sent).text);
		table_text(&table, format_count(verdict->lost).text);
		table_text(&table, verdict->bound < 1 ? format_percent(verdict->bound).text : "-");
		table_text(&table, verdict->reason ? verdict->reason : "");
	}
	table_print(&table);
	if (acceptance->links.count > LINKS_SHOWN)
		say("And %s that are no worse; --json lists them all.",
		    format_count(acceptance->links.count - LINKS_SHOWN).text);
	say_blank();
	vec_for_each(finding, &acceptance->others)
		say_in(COLOUR_RED, "%s: %s", kind_name((*finding)->kind), (*finding)->message);
	for (size_t i = 0; i < acceptance->report.note_count; i++)
		say("Note: %s", acceptance->report.notes[i]);
	say_in(colours[acceptance->outcome],
	       "%s, for a loss of at most %s: %s links passed, %s failed, %s inconclusive.",
	       outcome_name(acceptance->outcome), format_percent(acceptance->max_loss).text,
	       format_count(counts[OUTCOME_PASS]).text, format_count(counts[OUTCOME_FAIL]).text,
	       format_count(counts[OUTCOME_INCONCLUSIVE]).text);
}

void acceptance_write_fields(const struct acceptance *acceptance, struct json *json)
{
	json_text(json, "verdict", outcome_name(acceptance->outcome));
	json_number(json, "max_loss", acceptance->max_loss);
	json_list(json, "links");
	vec_for_each(verdict, &acceptance->links) {
		json_object(json, NULL);
		json_texts(json, "link", verdict->link.ends, 2);
		json_text(json, "verdict", outcome_name(verdict->outcome));
		json_number(json, "loss_bound", verdict->bound);
		json_count(json, "sent", verdict->sent);
		json_count(json, "lost", verdict->lost);
		json_text_if(json, "kind", verdict->kind);
		json_text_if(json, "reason", verdict->reason);
		json_object_end(json);
	}
	json_list_end(json);
	json_list(json, "findings");
	vec_for_each(finding, &acceptance->report.findings) {
		json_object(json, NULL);
		finding_write_fields(finding, json);
		json_object_end(json);
	}
	json_list_end(json);
	json_texts(json, "notes", acceptance->report.notes, acceptance->report.note_count);
}

static void put_escaped(const char *text, FILE *out)
{
	AUTO_FREE char *safe = printable(text);

	for (char *at = safe; *at; at++) {
		/* XML cannot say U+FFFE or U+FFFF, so they become U+FFFD. */
		if (!strncmp(at, "\xef\xbf", 2) && (uint8_t)at[2] > 0xbd)
			at[2] = '\xbd';
		if (strchr("<>&\"'", *at))
			fprintf(out, "&#%d;", *at);
		else
			fputc(*at, out);
	}
}

/* `element` is JUnit's name for the case's outcome, or NULL if the case passed. */
static void put_case(const char *suite, const char *name, const char *element, const char *message,
		     FILE *out)
{
	fprintf(out, "  <testcase classname=\"%s\" name=\"", suite);
	put_escaped(name, out);
	fprintf(out, element ? "\"><%s message=\"" : "\"><system-out>", element);
	put_escaped(message, out);
	fputs(element ? "\"/></testcase>\n" : "</system-out></testcase>\n", out);
}

/* An inconclusive link is an error rather than a skip, so that no dashboard shows it as green. */
void acceptance_write_junit(const struct acceptance *acceptance, FILE *out)
{
	static const char *const elements[OUTCOMES] = {
		[OUTCOME_FAIL] = "failure",
		[OUTCOME_INCONCLUSIVE] = "error",
		[OUTCOME_DRAINED] = "skipped",
	};
	CLEANUP(arena_free) struct arena arena = {};
	const size_t *counts = acceptance->counts;

	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuite name=\"fabprobe accept\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
		acceptance->links.count + acceptance->others.count,
		counts[OUTCOME_FAIL] + acceptance->others.count, counts[OUTCOME_INCONCLUSIVE],
		counts[OUTCOME_DRAINED]);
	vec_for_each(finding, &acceptance->others)
		put_case("fabric", finding_where(*finding, &arena), "failure", (*finding)->message,
			 out);
	vec_for_each(verdict, &acceptance->links) {
		const char *proven = verdict->outcome == OUTCOME_PASS ?
					     arena_printf(&arena, "loss under %s",
							  format_percent(verdict->bound).text) :
					     "drained";

		put_case("link",
			 arena_printf(&arena, "%s - %s", verdict->link.ends[0],
				      verdict->link.ends[1]),
			 elements[verdict->outcome], verdict->reason ? verdict->reason : proven,
			 out);
		arena_reset(&arena);
	}
	fputs("</testsuite>\n", out);
}
