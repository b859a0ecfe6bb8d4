/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Probing every host to every top switch puts hundreds of paths on a link, far more than it takes
 * to see a gross fault. The analysis may then work on a sample of them.
 */
#pragma once

#include "user/analysis/fleet/fleet.h"

/*
 * If half the paths or fewer give every part enough probes to resolve `min_loss`, makes `sample` a
 * fleet of just those and returns true. It shares all else with `fleet`.
 */
bool fleet_subsample(const struct fleet *fleet, double min_loss, struct fleet *sample);
void fleet_subsample_free(struct fleet *sample);
