/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Incidents, which are findings followed over time, and the drains that take parts out of service.
 */
#pragma once

#include "user/fabric/topology.h"
#include "user/model/finding.h"

/* Incidents at one place within this time are repeats, and a repair must hold for this long. */
#define REPEAT_DAYS 30
#define REPEAT_MS (REPEAT_DAYS * 86400000ULL)

enum incident_state {
	INCIDENT_OPEN,
	INCIDENT_DRAINED,
	INCIDENT_CLOSED,
};

/* Something that was done about an incident, or written about it. */
struct incident_entry {
	uint64_t time_ms;
	const char *event; /* "note", "acknowledged", "drained" or "undrained" */
	const char *text;  /* may be NULL */
};

/* A module that was in an incident's link while the fault was there. */
struct incident_module {
	struct module_name name;
	uint64_t first_ms;
};

struct incident {
	uint64_t id;
	enum incident_state state;

	/*
	 * These are as the worst finding had them. A later release may have recorded other kinds.
	 */
	const char *kind, *level, *action, *message;

	const char *place; /* as finding_where() gives it */
	const char *node;
	struct link_name link;
	VEC(struct link_name) links;

	uint64_t first_ms, last_ms; /* by the evidence's clock */
	uint64_t closed_ms;	    /* 0 until it is closed */
	double worst_loss, last_loss;
	uint64_t fleet_size; /* how many nodes had reported when it was last seen */
	bool acknowledged;
	bool failed_repair; /* the part had been drained and restored shortly before */
	VEC(struct incident_module) modules;
	VEC(struct incident_entry) entries;
};

/* A place with several incidents. */
struct offender {
	const struct incident *latest;
	size_t incidents, failed_repairs;
	double worst_loss;
};

/* A module that has had incidents at several places, so that the fault seems to travel with it. */
struct suspect_module {
	const struct module_name *latest;
	size_t incidents, places;
};

struct incidents {
	VEC(struct incident) list;	     /* the latest first */
	VEC(struct offender) offenders;	     /* the most incidents first */
	VEC(struct suspect_module) suspects; /* the most places first */
	struct arena arena;
};

/* A node, or else a link, is out of service from `from_ms` up to `until_ms`. */
struct drain {
	uint64_t id;
	const char *node;
	struct link_name link;
	const char *reason; /* may be NULL */
	uint64_t from_ms, until_ms;
	bool proven; /* `undrain` has ended it, with proof of a repair */
};

struct drains {
	VEC(struct drain) list;
	struct names names; /* every drained node, and both ports of every drained link */
	struct arena arena;
};

const char *incident_state_name(enum incident_state state);
/* Returns false if the kind is one of a later release. */
bool incident_kind(const struct incident *incident, enum finding_kind *kind);
void incident_free(struct incident *incident);
/* Fills `offenders` and `suspects` from `list`. */
void incidents_rank(struct incidents *incidents);
void incidents_free(struct incidents *incidents);

/* Names the drained part as finding_where() would. */
const char *drain_place(const struct drain *drain, struct arena *arena);
/* Marks the drained nodes and links as such in a topology. */
void drains_mark_topology(const struct drains *drains, struct topology *topology);
void drains_add(struct drains *drains, const struct drain *drain);
/* Adds a drain like `terms` for each part that the finding blames. */
void drains_add_blamed(struct drains *drains, const struct finding *finding, struct drain terms);
/* Whether the node or the port is in `drained`, or is a port of a node that is. */
bool name_is_drained(const struct names *drained, const char *name);
bool incident_is_drained(const struct incident *incident, const struct names *drained);
void drains_free(struct drains *drains);
