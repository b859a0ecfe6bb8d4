/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Incidents and drains, for people. */
#pragma once

#include "user/model/incident.h"

/* Prints the latest incidents, the worst repeat offenders and the drains, as tables. */
void incidents_print(const struct incidents *incidents, const struct drains *drains);
/* Prints all that is on record of one incident. */
void incident_print(const struct incident *incident);
/* "until 18:03:10", or "until it is undrained" */
const char *drain_end_text(const struct drain *drain, struct arena *arena);
