// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/json/record.h"

#include "user/model/opcode.h"
#include "user/model/traffic.h"

static void write_point(const struct fp_point *point, struct json *json)
{
	json_address(json, "agent", &point->address);
	json_count(json, "input", point->input);
	json_count(json, "output", point->output);
	if (point->dropped)
		json_count(json, "drop_reason", point->dropped - 1);
	if (point->queue)
		json_count(json, "queue", point->queue - 1);
	json_count_if(json, "queue_bytes", point->queue_bytes);
	json_count_if(json, "transit_delay_ns", point->delay_ns);
}

static void write_sample(const struct fp_sample *sample, struct json *json)
{
	char hex[2 * FP_SAMPLE_BYTES + 1] = "";

	if (sample->record.kind == FP_RECORD_SAMPLE) {
		json_address(json, "source", &sample->src);
		json_address(json, "destination", &sample->dst);
		json_count(json, "qp", sample->qp);
		json_count_if(json, "vni", sample->vni);
		json_count(json, "psn", sample->psn);
		json_text(json, "opcode", opcode_name(sample->opcode).text);
		json_count(json, "dscp", sample->dscp);
		json_count(json, "entropy", sample->entropy);
		json_bool(json, "ecn_marked", sample->marked);
	}
	json_count(json, "bytes", sample->frame_len);
	json_count(json, "sample_rate", sample->rate);
	json_text(json, "seen", vantage_name(sample->vantage));
	if (sample->vantage >= FP_SEEN_MIRRORED)
		write_point(&sample->point, json);
	for (size_t i = 0; i < MIN(sample->captured, FP_SAMPLE_BYTES); i++)
		snprintf(hex + 2 * i, 3, "%02x", sample->data[i]);
	json_text(json, "header", hex);
}

void record_write(const struct record *record)
{
	struct json json = json_begin(stdout);

	json_text(&json, "kind", record_kind_name(record->kind));
	json_count(&json, "time_us", record->time_us);
	if (record->incast) {
		incast_write_fields(record->incast, &json);
	} else {
		json_text(&json, "node", record->node);
		json_text(&json, "port", record->port);
	}
	if (record->sample) {
		write_sample(record->sample, &json);
	} else if (record->kind != FP_RECORD_INCAST) {
		json_texts(&json, "route", record->route, record->route_len);
		json_count(&json, "lost", record->lost);
		json_count(&json, "probes", record->probes);
	}
	json_end(&json);
}
