// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A check-up for people, as JSON, and as metrics. */
#include <string.h>

#include "user/lib/output/table.h"
#include "user/render/json/infiniband.h"
#include "user/render/text/infiniband.h"
#include "user/tools/doctor/doctor.h"

void checkup_print(const struct checkup *checkup)
{
	static const enum colour colours[] = { COLOUR_RED, COLOUR_YELLOW, COLOUR_NONE };
	struct table table = TABLE("LEVEL", "KIND", "PROBLEM");

	vec_for_each(finding, &checkup->findings) {
		table_text(&table, level_name(finding->level));
		table_colour(&table, colours[finding->level]);
		table_text(&table, kind_name(finding->kind));
		table_text(&table, finding->message);
		table_text(&table, "");
		table_text(&table, "");
		table_printf(&table, "cure: %s", finding->next_step);
	}
	if (checkup->findings.count) {
		table_print(&table);
		say_blank();
	}
	ib_fabrics_print(&checkup->ib_fabrics);
	vec_for_each(doubt, &checkup->unverified)
		say("Unverified: %s, because %s.", doubt->what, doubt->why);
	if (findings_status(&checkup->findings) == EXIT_CLEAN)
		say_in(COLOUR_GREEN, "Nothing that was checked is wrong with %s.", checkup->node);
}

void checkup_write(const struct checkup *checkup, FILE *out)
{
	struct json json = json_begin(out);

	json_text(&json, "node", checkup->node);
	json_list(&json, "findings");
	vec_for_each(finding, &checkup->findings) {
		json_object(&json, NULL);
		json_text(&json, "level", level_name(finding->level));
		json_text(&json, "kind", kind_name(finding->kind));
		json_text(&json, "action", action_name(finding->action));
		json_text(&json, "message", finding->message);
		json_text(&json, "node", checkup->node);
		json_text_if(&json, "port", finding->port);
		json_text(&json, "cure", finding->next_step);
		json_object_end(&json);
	}
	json_list_end(&json);
	json_list(&json, "unverified");
	vec_for_each(doubt, &checkup->unverified) {
		json_object(&json, NULL);
		json_text(&json, "what", doubt->what);
		json_text(&json, "why", doubt->why);
		json_object_end(&json);
	}
	json_list_end(&json);
	schema_write_key(&snapshot_schema, "infiniband", &checkup->snapshot, &json);
	ib_fabrics_write(&checkup->ib_fabrics, &json);
	json_end(&json);
}

void checkup_expose(const struct checkup *checkup, struct exposition *out)
{
	CLEANUP(names_free) struct names seen = {};
	size_t counts[LEVEL_INFO + 1] = {};

	out->common[0] = "prober";
	out->common[1] = checkup->node;
	metric_family(out, "fabprobe_doctor_finding",
		      "One series for each kind of problem at each port.");
	vec_for_each(finding, &checkup->findings) {
		const char *key = arena_printf(&seen.arena, "%s %s", kind_name(finding->kind),
					       finding->port ? finding->port : "");
		size_t known = seen.texts.count;

		counts[finding->level]++;
		if (names_add(&seen, key, strlen(key)) == known)
			metric_sample(out, 1, "level", level_name(finding->level), "kind",
				      kind_name(finding->kind), "port", finding->port);
	}
	metric_family(out, "fabprobe_doctor_findings", "Problems, by level.");
	for (enum level level = 0; level <= LEVEL_INFO; level++)
		metric_sample(out, counts[level], "level", level_name(level));
	metric_single(out, "fabprobe_doctor_unverified", checkup->unverified.count,
		      "Checks that could not be made.");
}
