/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* From a plan to what the loader wants: interfaces, and each path's headers as bytes. */
#pragma once

#include "loader/instance/configure.h"
#include "user/fabric/plan/plan.h"

/* Builds a path's headers. The request points into the path. */
void plan_path_request(const struct plan_path *path, uint16_t stamp_port,
		       struct path_request *request);
/*
 * Adds the plan's paths and callers to a request that already has its interfaces; `index_of` gives
 * the request's index of each port of the plan. Makes no system call.
 */
void plan_request_paths(const struct plan *plan, const int *index_of, struct request *request);
/*
 * Looks up the plan's interfaces and adds them, then its paths. The request points into the plan.
 */
int plan_request(const struct plan *plan, struct request *request);
