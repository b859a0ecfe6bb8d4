/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What a host can see of the fabric from its own ports. `import` makes a topology of many. */
#pragma once

#include <stdio.h>

#include "user/fabric/import/discovery.h"
#include "user/model/lldp.h"

struct discovered_port {
	const char *name;
	uint32_t ifindex;
	uint64_t speed_bps;				/* 0 if unknown */
	const char *addresses[DISCOVERY_MAX_ADDRESSES]; /* with their prefix lengths */
	size_t address_count;
	union fp_addr gateway; /* zero if there is none */
	uint8_t gateway_mac[FP_MAC_LEN];
	bool has_gateway_mac;
	struct neighbour neighbour;
};

struct discovery {
	const char *node;
	VEC(struct discovered_port) ports;
	struct arena arena;
};

/* Prints a line of JSON for each port: short enough that launchers pass it on in one piece. */
void discovery_write(const struct discovery *discovery, FILE *out);
void discovery_free(struct discovery *discovery);
