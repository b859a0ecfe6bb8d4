/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Copies an instance's status out of its maps, so that it can be printed without the lock. */
#pragma once

#include "loader/instance/instance.h"
#include "user/model/status.h"

/* Reads the settings and counters. */
int status_collect(const struct instance *instance, struct status *status);
/* Adds what takes a look at the interfaces: the state of the hooks, stalls, and coverage. */
void status_diagnose(const struct instance *instance, struct status *status);
/*
 * Describes the orphans that belong to a pin root, in a sentence. Returns NULL if there are none.
 */
const char *status_orphans(const char *root, struct arena *arena);
