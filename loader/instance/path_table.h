/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The part of configure() that fills the path slots, their names and the schedule. */
#pragma once

#include "loader/instance/configure.h"

int path_table_check(const struct request *request, uint32_t path_capacity);
/* The least capacity that holds the request's paths and their names. */
uint32_t path_table_capacity(const struct request *request);
/* Writes the paths. `port_index` maps the request's ports to those of the configuration. */
void path_table_write(struct instance *instance, const struct request *request,
		      const int *port_index);
/*
 * Replaces every path's route, `via` and `turn`. The names must not point into the maps. The caller
 * holds the exclusive lock.
 */
int path_table_rename(struct instance *instance, struct path_request *by_slot);
