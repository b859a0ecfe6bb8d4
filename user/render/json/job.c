// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/json/job.h"

#include "user/render/json/incident.h"
#include "user/render/text/report.h"

static void write_faults(const struct job_answer *answer, struct json *json)
{
	json_list(json, "findings");
	vec_for_each(fault, &answer->faults) {
		json_object(json, NULL);
		finding_write_fields(fault->finding, json);
		json_count(json, "from_ms", fault->from_ms);
		json_count(json, "to_ms", fault->to_ms);
		json_object_end(json);
	}
	json_list_end(json);
}

static void write_pauses(const struct job_answer *answer, struct json *json)
{
	json_list(json, "pauses");
	vec_for_each(pause, &answer->pauses) {
		json_object(json, NULL);
		json_text(json, "port", pause->port);
		json_text_if(json, "root", pause->root);
		json_number(json, pause->at_most ? "paused_at_most" : "paused", pause->paused);
		json_count(json, "from_ms", pause->from_ms);
		json_count(json, "to_ms", pause->to_ms);
		json_object_end(json);
	}
	json_list_end(json);
}

void job_write(const struct job_question *question, const struct job_answer *answer, FILE *out)
{
	struct json json = json_begin(out);

	json_text(&json, "verdict", job_verdict_name(answer->verdict));
	json_texts(&json, "nodes", question->nodes->texts.items, question->nodes->texts.count);
	json_count_if(&json, "since_ms", question->since_ms);
	json_count_if(&json, "until_ms", question->until_ms);
	write_faults(answer, &json);
	json_list(&json, "incidents");
	vec_for_each(incident, &answer->incidents)
		incident_write(*incident, &json);
	json_list_end(&json);
	incasts_write(&answer->incasts, &json);
	write_pauses(answer, &json);
	json_count(&json, "links", answer->links);
	json_number(&json, "loss_bound", answer->loss_bound);
	json_texts(&json, "missing", answer->missing.items, answer->missing.count);
	json_texts(&json, "notes", answer->notes.items, answer->notes.count);
	json_end(&json);
}
