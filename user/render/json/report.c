// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/text/report.h"

#include "user/render/json/infiniband.h"
#include "user/render/json/link.h"
#include "user/render/json/nic.h"

static void write_evidence(const struct finding *finding, struct json *json)
{
	json_object(json, "evidence");
	json_count(json, "paths", finding->paths);
	json_count(json, "nodes", finding->reporters);
	json_count(json, "sent", finding->counts.sent);
	json_count(json, "lost", finding->counts.lost);
	json_count_if(json, "large_sent", finding->counts.large_sent);
	json_count_if(json, "large_lost", finding->counts.large_lost);
	json_count_if(json, "corrupt", finding->counts.corrupt);
	json_count_if(json, "duplicated", finding->counts.duplicated);
	json_count_if(json, "reordered", finding->counts.reordered);
	json_count_if(json, "no_carrier", finding->counts.no_carrier);
	json_count_if(json, "outages", finding->counts.outages);
	json_object_end(json);
}

static void write_location(const struct location *location, struct json *json)
{
	if (location->cable_count)
		json_texts(json, "cables", location->cables, location->cable_count);
	if (!location->rack_count)
		return;
	json_object(json, "racks");
	for (size_t i = 0; i < location->rack_count; i++)
		json_text(json, location->racks[i].node, location->racks[i].rack);
	json_object_end(json);
}

static void write_repair(const struct finding *finding, struct json *json)
{
	json_text_if(json, "repair", repair_name(finding->repair));
	json_text_if(json, "repair_at", finding->repair_at);
	if (!finding->modules[0].serial && !finding->modules[1].serial)
		return;
	json_list(json, "modules");
	for (size_t end = 0; end < ARRAY_SIZE(finding->modules); end++) {
		const struct module_name *module = &finding->modules[end];

		if (!module->serial)
			continue;
		json_object(json, NULL);
		json_text(json, "port", module->port);
		json_text(json, "serial", module->serial);
		json_text_if(json, "part", module->part);
		json_object_end(json);
	}
	json_list_end(json);
}

static void write_victims(const struct finding *finding, struct json *json)
{
	json_text_if(json, "cause", pause_cause_name(finding->pause_cause));
	if (!finding->victim_count)
		return;
	json_list(json, "victims");
	for (size_t i = 0; i < finding->victim_count; i++) {
		const struct pause_victim *victim = &finding->victims[i];

		json_object(json, NULL);
		json_text(json, "port", victim->port);
		json_text_if(json, "waits_on", victim->waits_on);
		json_number(json, victim->at_most ? "paused_at_most" : "paused", victim->paused);
		json_object_end(json);
	}
	json_list_end(json);
}

void finding_write_fields(const struct finding *finding, struct json *json)
{
	json_text(json, "level", level_name(finding->level));
	json_text(json, "kind", kind_name(finding->kind));
	json_text(json, "action", action_name(finding->action));
	json_text(json, "message", finding->message);
	if (finding->link.ends[0])
		json_texts(json, "link", finding->link.ends, 2);
	json_text_if(json, "node", finding->node);
	json_text_if(json, "port", finding->port);
	json_text_if(json, "from", finding->from);
	json_text_if(json, "beyond", finding->beyond);
	json_text_if(json, "tier", finding->tier);
	if (finding->classes) {
		json_list(json, "dscp");
		for (int dscp = 0; dscp < 64; dscp++)
			if (finding->classes >> dscp & 1)
				json_count(json, NULL, dscp);
		json_list_end(json);
	}
	if (finding->link_count) {
		json_list(json, finding->ambiguous ? "candidates" : "links");
		for (size_t i = 0; i < finding->link_count; i++)
			json_texts(json, NULL, finding->links[i].ends, 2);
		json_list_end(json);
	}
	if (finding->location)
		write_location(finding->location, json);
	if (finding->has_loss) {
		json_number(json, "loss", finding->loss);
		json_number(json, "loss_low", finding->loss_low);
		json_number(json, "loss_high", finding->loss_high);
		if (finding->large_loss)
			json_number(json, "large_loss", finding->large_loss);
	}
	write_repair(finding, json);
	finding_write_ends(finding, json);
	write_victims(finding, json);
	json_count_if(json, "extra_rtt_ns", (uint64_t)finding->extra_rtt_ns);
	json_count_if(json, "since_ms", finding->since_ms);
	if (finding->capacity_lost)
		json_number(json, "capacity_lost", finding->capacity_lost);
	json_count_if(json, "route_age_ms", finding->route_age_ms);
	json_text_if(json, "next_step", finding->next_step);
	json_count_if(json, "incident", finding->incident);
	json_count_if(json, "occurrences", finding->occurrences);
	if (finding->earlier_count) {
		json_list(json, "earlier_incidents");
		for (size_t i = 0; i < finding->earlier_count; i++)
			json_count(json, NULL, finding->earlier[i].id);
		json_list_end(json);
	}
	if (finding->paths)
		write_evidence(finding, json);
}

static void write_summary(const struct report *report, struct json *json)
{
	json_object(json, "summary");
	json_count(json, "nodes", report->nodes);
	json_count(json, "paths", report->paths);
	json_count(json, "sent", report->sent);
	json_count(json, "lost", report->lost);
	json_count(json, "healthy_links", report->healthy_links);
	json_count(json, "faulty_links", report->faulty_links);
	json_count(json, "unknown_links", report->unknown.count);
	json_number(json, "background_loss", report->background);
	json_object_end(json);
}

void report_write(const struct report *report, FILE *out)
{
	struct json json = json_begin(out);

	json_count(&json, "time_ms", report->time_ms);
	json_count(&json, "window_ms", report->window_ms);
	json_list(&json, "findings");
	vec_for_each(finding, &report->findings) {
		json_object(&json, NULL);
		finding_write_fields(finding, &json);
		json_object_end(&json);
	}
	json_list_end(&json);
	incasts_write(&report->incasts, &json);
	sampling_coverage_write(&report->sampling, &json);
	counter_coverage_write(&report->counters, &json);
	nic_roles_write(&report->nic_roles, &json);
	ib_fabrics_write(&report->ib_fabrics, &json);
	write_summary(report, &json);
	json_list(&json, "unknown");
	vec_for_each(unknown, &report->unknown) {
		json_object(&json, NULL);
		json_texts(&json, "link", unknown->link.ends, 2);
		json_text(&json, "reason", unknown->unprobed ? "unprobed" : "hidden");
		json_object_end(&json);
	}
	json_list_end(&json);
	json_texts(&json, "notes", report->notes, report->note_count);
	json_end(&json);
}
