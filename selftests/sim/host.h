/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A simulated host. The real planner and loader fill its maps, the kernel's own tick and arrival
 * logic run on a simulated clock, and the real collector makes its snapshots. No frames are built.
 */
#pragma once

#include <stdio.h>

#include "selftests/sim/fabric.h"
#include "user/fabric/plan/plan.h"

struct host;

/* Attaches with default settings, at the host's boot time. The plan must outlive the host. */
struct host *host_new(struct fabric *fabric, uint32_t node, const struct plan *plan);
void host_free(struct host **host);

/* Whether the host or its probes meet anything but ordinary life before `time_ns`. */
bool host_is_disturbed(const struct host *host, uint64_t time_ns);
/* A fault that hits only earlier probes is in no snapshot. */
void host_record_from(struct host *host, uint64_t time_ns);
void host_run_until(struct host *host, uint64_t time_ns);
/* As `fabprobe snapshot --window` would at this moment. */
int host_write_snapshot(struct host *host, uint64_t window_ns, FILE *out);
