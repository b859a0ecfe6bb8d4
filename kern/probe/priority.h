/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The skb->priority of what we send, which selects a NIC's traffic class and a VLAN's PCP. */
#pragma once

#include "kern/env/env.h"

/* `ip` is the first two bytes of an IPv4 or IPv6 header. */
FP_INLINE __u32 priority_of(const struct fp_config *config, __u32 port, const __u8 ip[2])
{
	__u32 dscp = ip[0] >> 4 == 4 ? ip[1] >> 2 : (ip[0] & 0xf) << 2 | ip[1] >> 6;

	return config->priorities[fp_bound(port, FP_MAX_PORTS)].of_dscp[fp_bound(dscp, FP_DSCPS)];
}
