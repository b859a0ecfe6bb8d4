// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/json/incident.h"

#include "user/lib/moment.h"

static void write_place(const struct incident *incident, struct json *json)
{
	json_text(json, "where", incident->place);
	if (incident->link.ends[0])
		json_texts(json, "link", incident->link.ends, 2);
	json_text_if(json, "node", incident->node);
	if (!incident->links.count)
		return;
	json_list(json, "links");
	vec_for_each(link, &incident->links)
		json_texts(json, NULL, link->ends, 2);
	json_list_end(json);
}

static void write_entries(const struct incident *incident, struct json *json)
{
	json_list(json, "entries");
	vec_for_each(entry, &incident->entries) {
		json_object(json, NULL);
		json_count(json, "time_ms", entry->time_ms);
		json_text(json, "event", entry->event);
		json_text_if(json, "text", entry->text);
		json_object_end(json);
	}
	json_list_end(json);
}

static void write_module(const struct module_name *module, struct json *json)
{
	json_text(json, "port", module->port);
	json_text(json, "serial", module->serial);
	json_text_if(json, "part", module->part);
}

static void write_modules(const struct incident *incident, struct json *json)
{
	json_list(json, "modules");
	vec_for_each(module, &incident->modules) {
		json_object(json, NULL);
		write_module(&module->name, json);
		json_count(json, "first_ms", module->first_ms);
		json_object_end(json);
	}
	json_list_end(json);
}

static void write_suspects(const struct incidents *incidents, struct json *json)
{
	json_list(json, "suspect_modules");
	vec_for_each(suspect, &incidents->suspects) {
		json_object(json, NULL);
		write_module(suspect->latest, json);
		json_count(json, "incidents", suspect->incidents);
		json_count(json, "places", suspect->places);
		json_object_end(json);
	}
	json_list_end(json);
}

void incident_write(const struct incident *incident, struct json *json)
{
	json_object(json, NULL);
	json_count(json, "id", incident->id);
	json_text(json, "state", incident_state_name(incident->state));
	json_text(json, "level", incident->level);
	json_text(json, "kind", incident->kind);
	json_text(json, "action", incident->action);
	json_text(json, "message", incident->message);
	write_place(incident, json);
	json_count(json, "first_ms", incident->first_ms);
	json_count(json, "last_ms", incident->last_ms);
	json_count_if(json, "closed_ms", incident->closed_ms);
	json_number(json, "worst_loss", incident->worst_loss);
	json_bool(json, "acknowledged", incident->acknowledged);
	json_bool(json, "failed_repair", incident->failed_repair);
	if (incident->modules.count)
		write_modules(incident, json);
	if (incident->entries.count)
		write_entries(incident, json);
	json_object_end(json);
}

static void write_offender(const struct offender *offender, struct json *json)
{
	json_object(json, NULL);
	write_place(offender->latest, json);
	json_count(json, "incidents", offender->incidents);
	json_count(json, "failed_repairs", offender->failed_repairs);
	json_number(json, "worst_loss", offender->worst_loss);
	json_count(json, "last_ms", offender->latest->last_ms);
	json_object_end(json);
}

void drain_write_fields(const struct drain *drain, struct json *json)
{
	if (drain->link.ends[0])
		json_texts(json, "link", drain->link.ends, 2);
	json_text_if(json, "node", drain->node);
	json_text_if(json, "reason", drain->reason);
	json_count(json, "from_ms", drain->from_ms);
	if (drain->until_ms < MAX_TIME_MS)
		json_count(json, "until_ms", drain->until_ms);
}

void incidents_write(const struct incidents *incidents, const struct drains *drains, FILE *out)
{
	struct json json = json_begin(out);

	json_list(&json, "incidents");
	vec_for_each(incident, &incidents->list)
		incident_write(incident, &json);
	json_list_end(&json);
	json_list(&json, "offenders");
	vec_for_each(offender, &incidents->offenders)
		write_offender(offender, &json);
	json_list_end(&json);
	write_suspects(incidents, &json);
	json_list(&json, "drains");
	vec_for_each(drain, &drains->list) {
		json_object(&json, NULL);
		drain_write_fields(drain, &json);
		json_object_end(&json);
	}
	json_list_end(&json);
	json_end(&json);
}
