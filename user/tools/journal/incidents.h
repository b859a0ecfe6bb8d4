/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Reads the journal's incidents, and adds people's entries to them. Errors stick to the database.
 */
#pragma once

#include "user/lib/database.h"
#include "user/model/incident.h"

struct incident_filter {
	uint64_t id;		     /* if not 0, only this incident, with its entries */
	uint64_t since_ms, until_ms; /* the period that incidents must overlap */
	bool only_open;
};

/* An open incident is given as drained if its part is in `drained`. */
void incidents_load(struct database *journal, const struct incident_filter *filter,
		    const struct names *drained, struct incidents *incidents);
/* Adds the names of the nodes and ports that open incidents last saw dead. */
void incidents_list_down(struct database *journal, struct names *down);

void incident_add_entry(struct database *journal, uint64_t id, const struct incident_entry *entry);
void incident_acknowledge(struct database *journal, uint64_t id, uint64_t time_ms);
void incident_close(struct database *journal, uint64_t id, uint64_t time_ms);
