/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Whom a finding's parts serve, and what the fabric is left with when they are out of service. */
#pragma once

#include "user/analysis/capacity.h"
#include "user/model/finding.h"

struct impact {
	struct drain_effect effect; /* of draining the parts; empty if they are out already */
	VEC(uint32_t) hosts; /* those whose traffic can cross them, in the topology's order */
};

/* Whether the finding blames links or a switch, so that there is an impact to work out. */
bool finding_has_impact(const struct finding *finding);
/* What the other `findings` say is dead counts as out of service, as does what is drained. */
void impact_assess(const struct topology *topology, const findings_t *findings,
		   const struct finding *finding, struct impact *impact);
void impact_free(struct impact *impact);
