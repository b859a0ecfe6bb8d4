/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Hooks a request's ports in three steps, so that a port is not reset for an `attach` that then
 * fails: decide and check, load the programs, and only then touch the interfaces.
 */
#pragma once

#include "loader/attach/orphan.h"

enum hook_step {
	STEP_KEEP,  /* the port is hooked already, or does not exist */
	STEP_ADOPT, /* our XDP program is there but not in the manifest, as bpftool leaves it */
	STEP_ADD,
	STEP_REPLACE, /* an orphan has the native XDP hook to itself, and ours takes its place */
};

struct port_plan {
	enum hook_step step;
	enum fp_hook_mode mode;
	bool spares_job; /* `auto` chose tc because the port may be in use */
	bool doubtful;	 /* the driver may refuse native XDP */
};

struct hook_plan {
	struct request *request;
	struct orphan *orphans;
	struct port_plan ports[FP_MAX_PORTS];
	struct hook_programs programs;
};

/*
 * Chooses each port's mode, and fails on a conflict. Needs only the manifest, and changes nothing.
 */
int hook_plan_make(const struct instance *instance, struct request *request,
		   struct hook_plan *plan);
/* Has the kernel verify the programs that the plan needs. */
int hook_plan_load(const struct instance *instance, struct hook_plan *plan);
/* Removes the orphans and hooks the ports. Native XDP, which resets a port, comes last. */
int hook_plan_apply(const struct instance *instance, struct hook_plan *plan);
void hook_plan_close(struct hook_plan *plan);
