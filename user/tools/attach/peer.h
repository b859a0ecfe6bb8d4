/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Paths to reflectors, which this host's routes decide. */
#pragma once

#include "user/fabric/plan/planner.h"

/* Makes a path to a reflector. It leaves by `device`, or for NULL where the kernel routes it. */
int path_to_peer(const struct topology *topology, const union fp_addr *peer, const char *device,
		 struct plan *plan, struct plan_path *path);
/* Adds such a path to the plan. `topology` may be NULL. */
int plan_add_peer(const struct topology *topology, const char *address, struct plan *plan);
