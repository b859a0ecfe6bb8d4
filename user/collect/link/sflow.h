/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The switches' ends of links, from the counter samples that the collector has kept. */
#pragma once

#include "loader/instance/instance.h"
#include "user/model/link_end.h"

/* Appends an end for each switch port that is still being polled. */
void sflow_links_collect(const struct instance *instance, uint64_t window_ns, struct arena *arena,
			 link_ends_t *ends);
