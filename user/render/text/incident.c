// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/text/incident.h"

#include "user/lib/moment.h"
#include "user/lib/output/table.h"

#define INCIDENTS_SHOWN 100
#define OFFENDERS_SHOWN 10

static struct short_text loss_text(double loss)
{
	return loss ? format_percent(loss) : (struct short_text){ "-" };
}

static void add_incident_row(struct table *table, const struct incident *incident)
{
	table_printf(table, "%llu", (unsigned long long)incident->id);
	table_printf(table, "%s%s", incident_state_name(incident->state),
		     incident->acknowledged ? ", acknowledged" : "");
	if (incident->state == INCIDENT_OPEN && !incident->acknowledged)
		table_colour(table, COLOUR_RED);
	table_text(table, incident->kind);
	table_text(table, format_time(incident->first_ms).text);
	table_text(table, format_time(incident->last_ms).text);
	table_text(table, loss_text(incident->worst_loss).text);
	table_printf(table, "%s%s", incident->place,
		     incident->failed_repair ? " (after a repair)" : "");
}

static void print_list(const struct incidents *incidents)
{
	struct table table =
		TABLE(">ID", "STATE", "KIND", "FIRST SEEN", "LAST SEEN", ">WORST LOSS", "WHERE");

	for (size_t i = 0; i < MIN(incidents->list.count, INCIDENTS_SHOWN); i++)
		add_incident_row(&table, &incidents->list.items[i]);
	table_print(&table);
	if (incidents->list.count > INCIDENTS_SHOWN)
		say("And %s earlier incidents; --json lists them all.",
		    format_count(incidents->list.count - INCIDENTS_SHOWN).text);
}

static void print_offenders(const struct incidents *incidents)
{
	struct table table =
		TABLE(">INCIDENTS", ">FAILED REPAIRS", ">WORST LOSS", "REPEAT OFFENDER");

	for (size_t i = 0; i < MIN(incidents->offenders.count, OFFENDERS_SHOWN); i++) {
		const struct offender *offender = &incidents->offenders.items[i];

		table_text(&table, format_count(offender->incidents).text);
		table_text(&table, format_count(offender->failed_repairs).text);
		table_text(&table, loss_text(offender->worst_loss).text);
		table_text(&table, offender->latest->place);
	}
	say_blank();
	table_print(&table);
}

static void print_suspects(const struct incidents *incidents)
{
	struct table table =
		TABLE(">INCIDENTS", ">PLACES", "SUSPECT MODULE", "PART", "LAST SEEN IN");

	for (size_t i = 0; i < MIN(incidents->suspects.count, OFFENDERS_SHOWN); i++) {
		const struct suspect_module *suspect = &incidents->suspects.items[i];

		table_text(&table, format_count(suspect->incidents).text);
		table_text(&table, format_count(suspect->places).text);
		table_text(&table, suspect->latest->serial);
		table_text(&table, suspect->latest->part ? suspect->latest->part : "-");
		table_text(&table, suspect->latest->port);
	}
	say_blank();
	table_print(&table);
}

const char *drain_end_text(const struct drain *drain, struct arena *arena)
{
	if (drain->until_ms >= MAX_TIME_MS)
		return "until it is undrained";
	return arena_printf(arena, "until %s", format_time(drain->until_ms).text);
}

static void print_drains(const struct drains *drains)
{
	struct table table = TABLE("DRAINED", "WHEN", "REASON");

	vec_for_each(drain, &drains->list) {
		table_text(&table, drain_place(drain, &table.arena));
		table_printf(&table, "from %s %s", format_time(drain->from_ms).text,
			     drain_end_text(drain, &table.arena));
		table_text(&table, drain->reason ? drain->reason : "-");
	}
	say_blank();
	table_print(&table);
}

void incidents_print(const struct incidents *incidents, const struct drains *drains)
{
	if (incidents->list.count)
		print_list(incidents);
	else
		say("No incident is on record for that period. `fabprobe report --record` files them.");
	if (incidents->offenders.count)
		print_offenders(incidents);
	if (incidents->suspects.count)
		print_suspects(incidents);
	if (drains->list.count)
		print_drains(drains);
}

void incident_print(const struct incident *incident)
{
	struct table table = TABLE("TIME", "EVENT", "DETAIL");

	say_in(COLOUR_BOLD, "Incident %llu is %s: %s", (unsigned long long)incident->id,
	       incident_state_name(incident->state), incident->message);
	say("It is a %s of kind %s at %s, and calls for the action %s.", incident->level,
	    incident->kind, incident->place, incident->action);
	say("It was first seen at %s and last at %s.", format_time(incident->first_ms).text,
	    format_time(incident->last_ms).text);
	if (incident->worst_loss)
		say("Its worst loss was %s.", format_percent(incident->worst_loss).text);
	vec_for_each(module, &incident->modules)
		say("%s had the module %s (%s) at %s.", module->name.port, module->name.serial,
		    module->name.part ? module->name.part : "part unknown",
		    format_time(module->first_ms).text);
	if (incident->failed_repair)
		say("It came within %d days of a repair, which has therefore failed.", REPEAT_DAYS);
	if (incident->closed_ms)
		say("It was closed at %s.", format_time(incident->closed_ms).text);
	if (!incident->entries.count)
		return;
	vec_for_each(entry, &incident->entries) {
		table_text(&table, format_time(entry->time_ms).text);
		table_text(&table, entry->event);
		table_text(&table, entry->text ? entry->text : "");
	}
	say_blank();
	table_print(&table);
}
