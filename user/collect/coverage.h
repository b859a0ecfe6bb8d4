/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Sampling coverage, from the instance's ports and its table of agents. */
#pragma once
#include "loader/instance/instance.h"
#include "user/model/coverage.h"

/* Sums the coverage of every port, mirror session and sFlow agent by sample source. */
void sampling_coverage_collect(const struct instance *instance, struct sampling_coverage *sampling);
/* Appends each agent and mirror session that has been heard. Names are allocated in `arena`. */
void agents_collect(const struct instance *instance, struct arena *arena, agents_t *agents);
