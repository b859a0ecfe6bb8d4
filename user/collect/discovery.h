/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Finds this host's fabric ports, and what lies at their far ends. It changes nothing. */
#pragma once

#include "user/model/discovery.h"

struct discovery_request {
	const char *const *devices; /* with none, the ports are guessed */
	size_t device_count;
	const char *rdma_root; /* or NULL */
	uint64_t lldp_wait_ns;
};

/* Fills in the ports, in the natural order of their names. */
int discovery_collect(const struct discovery_request *request, struct discovery *discovery);
