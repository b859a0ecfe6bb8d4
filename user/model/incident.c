// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/model/incident.h"

const char *incident_state_name(enum incident_state state)
{
	static const char *const names[] = {
		[INCIDENT_OPEN] = "open",
		[INCIDENT_DRAINED] = "drained",
		[INCIDENT_CLOSED] = "closed",
	};

	return names[state];
}

bool incident_kind(const struct incident *incident, enum finding_kind *kind)
{
	for (*kind = 0; *kind < finding_kind_count; (*kind)++)
		if (!strcmp(kind_name(*kind), incident->kind))
			return true;
	return false;
}

void incident_free(struct incident *incident)
{
	vec_free(&incident->links);
	vec_free(&incident->modules);
	vec_free(&incident->entries);
}

static int most_incidents_first(const void *first, const void *second)
{
	const struct offender *a = first, *b = second;

	if (a->incidents != b->incidents)
		return COMPARE(b->incidents, a->incidents);
	return COMPARE(a->latest, b->latest);
}

static int most_places_first(const void *first, const void *second)
{
	const struct suspect_module *a = first, *b = second;

	if (a->places != b->places)
		return COMPARE(b->places, a->places);
	return strcmp(a->latest->serial, b->latest->serial);
}

static void rank_modules(struct incidents *incidents)
{
	CLEANUP(names_free) struct names serials = {};
	CLEANUP(names_free) struct names sightings = {};
	AUTO_VEC(struct suspect_module) by_serial = {};

	vec_for_each(incident, &incidents->list)
		vec_for_each(module, &incident->modules) {
			const char *serial = module->name.serial;
			AUTO_FREE char *sighting = xasprintf("%s\n%s", serial, incident->place);
			uint32_t id = names_add(&serials, serial, strlen(serial));
			size_t known = sightings.texts.count;

			/* A cable with modules of its own has one serial at both ends. */
			if (module > incident->modules.items &&
			    !strcmp(module[-1].name.serial, serial))
				continue;
			if (id >= by_serial.count)
				vec_push(&by_serial, { .latest = &module->name });
			by_serial.items[id].incidents++;
			by_serial.items[id].places +=
				names_add(&sightings, sighting, strlen(sighting)) == known;
		}
	vec_for_each(suspect, &by_serial)
		if (suspect->places > 1)
			vec_push(&incidents->suspects, *suspect);
	vec_sort(&incidents->suspects, most_places_first);
}

void incidents_rank(struct incidents *incidents)
{
	CLEANUP(names_free) struct names places = {};
	AUTO_VEC(struct offender) by_place = {};

	vec_for_each(incident, &incidents->list) {
		uint32_t id = names_add(&places, incident->place, strlen(incident->place));
		struct offender *offender = id < by_place.count ?
						    &by_place.items[id] :
						    vec_push(&by_place, { .latest = incident });

		offender->incidents++;
		offender->failed_repairs += incident->failed_repair;
		offender->worst_loss = MAX(offender->worst_loss, incident->worst_loss);
	}
	vec_for_each(offender, &by_place)
		if (offender->incidents > 1)
			vec_push(&incidents->offenders, *offender);
	vec_sort(&incidents->offenders, most_incidents_first);
	rank_modules(incidents);
}

void incidents_free(struct incidents *incidents)
{
	vec_for_each(incident, &incidents->list)
		incident_free(incident);
	vec_free(&incidents->list);
	vec_free(&incidents->offenders);
	vec_free(&incidents->suspects);
	arena_free(&incidents->arena);
	*incidents = (struct incidents){};
}

const char *drain_place(const struct drain *drain, struct arena *arena)
{
	return finding_where(&(struct finding){ .node = drain->node, .link = drain->link }, arena);
}

void drains_add(struct drains *drains, const struct drain *drain)
{
	const char *const names[] = { drain->node, drain->link.ends[0], drain->link.ends[1] };

	vec_push(&drains->list, *drain);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i])
			names_add(&drains->names, names[i], strlen(names[i]));
}

void drains_add_blamed(struct drains *drains, const struct finding *finding, struct drain terms)
{
	for (size_t i = 0; i < finding->link_count; i++) {
		terms.link = finding->links[i];
		drains_add(drains, &terms);
	}
	if (finding->link_count)
		return;
	terms.link = finding->link;
	terms.node = finding->link.ends[0] ? NULL : finding->node;
	drains_add(drains, &terms);
}

void drains_mark_topology(const struct drains *drains, struct topology *topology)
{
	vec_for_each(name, &drains->names.texts) {
		uint32_t port = topology_find_port(topology, *name);
		uint32_t node = port == NONE ? topology_match_node(topology, *name) : NONE;

		if (node != NONE)
			topology->nodes.items[node].drained = true;
		else if (port != NONE && port_link(topology, port))
			topology->links.items[topology->ports.items[port].link].drained = true;
	}
}

bool name_is_drained(const struct names *drained, const char *name)
{
	return name && (names_find(drained, name, strlen(name)) != NONE ||
			names_find(drained, name, strcspn(name, ":")) != NONE);
}

static bool is_link_drained(const struct link_name *link, const struct names *drained)
{
	return name_is_drained(drained, link->ends[0]) || name_is_drained(drained, link->ends[1]);
}

bool incident_is_drained(const struct incident *incident, const struct names *drained)
{
	size_t count = 0;

	vec_for_each(link, &incident->links)
		count += is_link_drained(link, drained);
	return name_is_drained(drained, incident->node) ||
	       is_link_drained(&incident->link, drained) ||
	       (count && count == incident->links.count);
}

void drains_free(struct drains *drains)
{
	vec_free(&drains->list);
	names_free(&drains->names);
	arena_free(&drains->arena);
	*drains = (struct drains){};
}
