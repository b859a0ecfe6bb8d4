/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A three-tier fabric at 400G whose every port has been read, for tests of counters and light. */
#pragma once

#include "user/analysis/report.h"

#define READ_SPEED_BPS 400000000000ULL
#define READ_WINDOW_MS 10000

/* Each leaf joins every spine of its pod, and spine N of each pod joins the cores of group N. */
struct read_shape {
	uint32_t pods, leaves, spines, hosts, cores;
};

struct read_fabric {
	struct topology *topology;
	struct snapshot snapshot; /* it has an end for each port, by the topology's numbers */
	struct fleet fleet;
	struct report report;
};

/*
 * Nodes are h1, leaf1, spine1 and core1 and so on, and their ports p1 and so on, downlinks first.
 * Every end counts errors and has none, and has four lanes of good light.
 */
void read_fabric_make(struct read_fabric *fabric, struct read_shape shape);
void read_fabric_free(struct read_fabric *fabric);
#define AUTO_READ_FABRIC CLEANUP(read_fabric_free)

struct link_end *read_end(struct read_fabric *fabric, const char *port);
/* Reports on the ends as they are now. The findings last until the next call. */
const findings_t *read_fabric_report(struct read_fabric *fabric);
