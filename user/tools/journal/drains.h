/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The journal's drains. Errors stick to the database. */
#pragma once

#include "user/lib/database.h"
#include "user/model/incident.h"
#include "user/tools/journal/counters.h"

/* Adds the drains that end after one time and have begun by another. */
void drains_load(struct database *journal, uint64_t end_after_ms, uint64_t begun_by_ms,
		 struct drains *drains);
/* Records a drain, which takes the place of any that the part has at its start. */
void drain_begin(struct database *journal, const struct drain *drain);

/* A port whose counters showed one of the part's open incidents, and are unread now; or NULL. */
const char *drain_unread_port(struct database *journal, const struct drain *drain,
			      struct counter_check *check);

enum restoration {
	RESTORED_PROVEN, /* this closes the part's incidents */
	RESTORED_UNPROVEN,
};

/* Ends a drain early. `how` goes into the entries of the part's incidents. */
void drain_end(struct database *journal, const struct drain *drain, uint64_t time_ms,
	       enum restoration restoration, const char *how);
/* When `undrain` last restored a place, up to `time_ms`; or 0 if it never did. */
uint64_t drain_last_restored_ms(struct database *journal, const char *place, uint64_t time_ms);
