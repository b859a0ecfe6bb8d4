/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Paths to reflectors, which this host's routes decide. */
#pragma once

#include "user/fabric/plan/planner.h"

/* A path to a reflector, by the port that the kernel routes to it, or by `device` unless that is
 * NULL. */
int path_to_peer(const struct topology *topology, const union fp_addr *peer, const char *device,
		 struct plan *plan, struct plan_path *path);
/* Adds such a path. `topology` may be NULL. */
int plan_add_peer(const struct topology *topology, const char *address, struct plan *plan);
