// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/json/link.h"

void finding_write_ends(const struct finding *finding, struct json *json)
{
	if (!finding->marginal)
		return;
	json_bool(json, "marginal", true);
	json_list(json, "ends");
	for (size_t i = 0; i < ARRAY_SIZE(finding->ends); i++) {
		struct link_end end;

		if (!finding->ends[i])
			continue;
		/* The fabric's name for the port replaces the one that its source gave. */
		end = *finding->ends[i];
		end.port = finding->modules[i].port;
		json_object(json, NULL);
		schema_write(&link_end_schema, &end, json);
		json_object_end(json);
	}
	json_list_end(json);
}

void counter_coverage_write(const struct counter_coverage *coverage, struct json *json)
{
	json_object(json, "counters");
	json_count(json, "links", coverage->links);
	json_count(json, "both_ends", coverage->both_ends);
	json_count(json, "one_end", coverage->one_end);
	json_count(json, "with_light", coverage->with_light);
	json_count(json, "with_pauses", coverage->with_pauses);
	json_count_if(json, "passed_on_ends", coverage->passed_on);
	json_count_if(json, "absurd_ends", coverage->absurd);
	json_count_if(json, "unmatched_ends", coverage->strangers);
	json_object_end(json);
}
