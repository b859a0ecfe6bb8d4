// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What the screen would show, as JSON. */
#include "user/model/record.h"
#include "user/model/traffic.h"
#include "user/render/text/report.h"
#include "user/render/top/view.h"

#define SECONDS_WRITTEN 10
#define EVENTS_WRITTEN 20

static void write_path(const struct top_path *path, struct json *json)
{
	json_object(json, NULL);
	json_text(json, "port", path->port);
	json_text(json, "column", path->column);
	json_texts(json, "route", path->path->route, path->path->route_len);
	json_count(json, "dscp", path->path->dscp);
	json_text_if(json, "state", path_state_name(path->state));
	json_count(json, "sent", path->path->counts.sent);
	json_count(json, "lost", path->path->counts.lost);
	json_number(json, "loss", path->loss);
	json_count_if(json, "rtt_floor_ns", path->path->rtt.floor_ns);
	json_list(json, "history");
	for (size_t i = HISTORY_SECONDS - SECONDS_WRITTEN; i < HISTORY_SECONDS; i++) {
		json_object(json, NULL);
		json_count(json, "sent", path->history[i].sent);
		json_count(json, "lost", path->history[i].lost);
		json_count_if(json, "rtt_floor_ns", path->history[i].rtt_ns);
		json_object_end(json);
	}
	json_list_end(json);
	json_object_end(json);
}

static void write_flow(const struct top_flow *flow, struct json *json)
{
	json_object(json, NULL);
	json_address(json, "source", &flow->flow.key.src);
	json_address(json, "destination", &flow->flow.key.dst);
	json_count(json, "qp", flow->flow.key.qp);
	json_count(json, "packets", flow->flow.packets);
	json_count(json, "bytes", flow->flow.bytes);
	if (flow->bps >= 0)
		json_number(json, "bps", flow->bps);
	json_count(json, "ecn_marks", flow->flow.ecn_marks);
	json_count(json, "cnps", flow->flow.cnps);
	json_object_end(json);
}

void view_write(const struct view *view, const struct frame *frame, FILE *out)
{
	struct json json = json_begin(out);

	json_text(&json, "node", frame->snapshot.node);
	json_count(&json, "time_ms", frame->snapshot.time_ms);
	json_count(&json, "window_ms", frame->snapshot.window_ms);
	json_list(&json, "findings");
	vec_for_each(finding, &frame->report.findings) {
		json_object(&json, NULL);
		finding_write_fields(finding, &json);
		json_object_end(&json);
	}
	json_list_end(&json);
	json_list(&json, "paths");
	vec_for_each(path, &view->paths)
		write_path(*path, &json);
	json_list_end(&json);
	schema_write_key(&snapshot_schema, "link_ends", &frame->snapshot, &json);
	json_list(&json, "flows");
	for (size_t i = 0; i < MIN(view->flows.count, DEFAULT_FLOWS_SHOWN); i++)
		write_flow(view->flows.items[i], &json);
	json_list_end(&json);
	json_list(&json, "events");
	for (size_t i = 0; i < MIN(view->events.count, EVENTS_WRITTEN); i++) {
		json_object(&json, NULL);
		json_text(&json, "kind", record_kind_name(view->events.items[i]->kind));
		json_count(&json, "time_us", view->events.items[i]->time_us);
		json_text(&json, "message", view->events.items[i]->text);
		json_object_end(&json);
	}
	json_list_end(&json);
	json_end(&json);
}
