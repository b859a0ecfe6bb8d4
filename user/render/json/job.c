// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/json/job.h"

#include "user/render/text/report.h"

void job_write(const struct job_question *question, const struct job_answer *answer, FILE *out)
{
	struct json json = json_begin(out);

	json_text(&json, "verdict", job_verdict_name(answer->verdict));
	json_texts(&json, "nodes", question->nodes->texts.items, question->nodes->texts.count);
	json_count_if(&json, "since_ms", question->since_ms);
	json_count_if(&json, "until_ms", question->until_ms);
	json_list(&json, "findings");
	vec_for_each(finding, &answer->findings) {
		json_object(&json, NULL);
		finding_write_fields(finding, &json);
		json_object_end(&json);
	}
	json_list_end(&json);
	incasts_write(&answer->incasts, &json);
	json_count(&json, "links", answer->links);
	json_number(&json, "loss_bound", answer->loss_bound);
	json_texts(&json, "missing", answer->missing.items, answer->missing.count);
	json_end(&json);
}
