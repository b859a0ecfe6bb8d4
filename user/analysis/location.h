/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Where the parts that a finding names are: the cables' labels and the nodes' racks. */
#pragma once

#include "user/fabric/topology.h"
#include "user/model/finding.h"

/* Sets the finding's location, and adds it to the next step, if the topology has any of it. */
void finding_add_location(struct finding *finding, const struct topology *topology,
			  struct arena *arena);
/* "cable C-17; leaf1 in rack R1; spine1 in rack R9", which ends the next step in brackets. */
const char *location_text(const struct location *location, struct arena *arena);
