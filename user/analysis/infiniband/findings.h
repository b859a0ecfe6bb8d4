/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What is wrong with InfiniBand fabrics. */
#pragma once

#include "user/analysis/wiring.h"

/* The `node` of a finding about more than one fabric, or about too many ports to list. */
#define IB_EVERYWHERE "infiniband"

struct ib_judge {
	const struct ib_fabrics *fabrics;
	struct arena *arena;
	findings_t *findings;
};

/* Returns the finding with `port` and `node` set. */
struct finding ib_port_finding(const struct ib_judge *judge, const struct ib_port *port,
			       struct finding finding);
/* The `node` of a finding about one fabric, which no host is to be drained for. */
const char *ib_fabric_node(const struct ib_judge *judge, uint32_t fabric);
/* Adds findings of one kind, or one for them all if they are many; and frees them. */
void ib_add_each(const struct ib_judge *judge, findings_t *each);
/* Compares the fabric that each port is expected on with the one that it is on. */
void ib_judge_expected(const struct ib_judge *judge);

void ib_findings(const struct ib_fabrics *fabrics, struct arena *arena, findings_t *findings);
/* Makes the fabrics of the snapshots in use, and their findings. */
void ib_fleet_findings(const struct fleet *fleet, struct ib_fabrics *fabrics, struct arena *arena,
		       findings_t *findings);
