/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Linux's own SRv6 endpoints (seg6local), for a lab whose switches are not ours. */
#pragma once

#include "loader/net/route.h"
#include "maps/lab.h"

struct local_sid {
	enum fp_lab_action action;
	union fp_addr prefix;
	uint8_t prefix_len;
	uint8_t block_bits;
	uint32_t ifindex;	 /* any interface but the loopback */
	union fp_addr neighbour; /* of a uA; not link-local */
};

int seg6_add(const struct local_sid *sid);
