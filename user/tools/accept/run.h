/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* An acceptance run attaches a second instance, for as long as the proof takes. */
#pragma once

#include "loader/instance/configure.h"
#include "user/fabric/plan/plan.h"
#include "user/fabric/topology.h"
#include "user/model/snapshot.h"

struct run {
	struct request request;
	uint64_t probes;      /* how many must cross each link */
	uint64_t ticks;	      /* how many the pacer needs for that */
	uint64_t duration_ns; /* how long they take if no tick is missed */
};

/* Works out the run, and changes nothing on the system. The caller frees run->request.paths. */
int run_prepare(struct plan *plan, uint64_t interval_ns, uint16_t stamp_port, uint64_t probes,
		struct run *run);
/*
 * Attaches, probes, takes a snapshot and detaches. `topology` may be NULL; with one, routes that
 * the switches choose are learnt first.
 */
int run_perform(const char *pin_root, const struct topology *topology, struct run *run,
		struct snapshot *snapshot);
