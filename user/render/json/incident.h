/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Incidents and drains, for programs. */
#pragma once

#include "user/lib/output/json.h"
#include "user/model/incident.h"

/* Writes one object, with the lists "incidents", "offenders" and "drains". */
void incidents_write(const struct incidents *incidents, const struct drains *drains, FILE *out);
/* Writes a drain as keys of the open object. */
void drain_write_fields(const struct drain *drain, struct json *json);
/* Writes one incident as an item of a list that is open. */
void incident_write(const struct incident *incident, struct json *json);
