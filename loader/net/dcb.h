/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * How an interface assigns packets to IEEE 802.1p priorities: DCB tables and a VLAN's egress map.
 */
#pragma once

#include "loader/net/link.h"
#include "maps/counters.h"
#include "maps/wire.h"

#define NO_PRIORITY (-1)

/* The sets of priorities here are masks, with bit N for priority N. */
struct dcb {
	/* The NIC under any VLANs and bonds; for a bond, its first member. */
	char nic[FP_IFNAME_LEN];
	/* 0, or why the NIC's tables could not be read: -EOPNOTSUPP if its driver has no DCB. */
	int err;

	/*
	 * The APP table's entries for each DSCP, for RoCEv2's UDP port, and for all other traffic.
	 */
	uint8_t dscp_priorities[FP_DSCPS];
	uint8_t roce_priorities;
	uint8_t default_priorities;
	/* The NIC classifies by DSCP. Otherwise it goes by the PCP bits of a VLAN tag. */
	bool trusts_dscp;

	bool has_pfc;
	uint8_t pfc_priorities;

	bool is_vlan;
	/* The PCP that the VLAN's tag gets, by skb->priority. */
	uint8_t egress_pcp[UINT8_MAX + 1];
};

/* Reads the settings that apply to packets sent on `link`. This needs no privilege. */
void dcb_read(const struct link *link, struct dcb *dcb);

/* The highest priority of a set, as the kernel chooses among several entries, or NO_PRIORITY. */
int dcb_highest(uint8_t priorities);
/* The priority that the APP table gives a RoCEv2 packet with this DSCP, or NO_PRIORITY. */
int dcb_priority(const struct dcb *dcb, uint8_t dscp);

/* The value of skb->priority that puts a packet in `priority`, through the VLAN's egress map. */
uint8_t dcb_skb_priority(const struct dcb *dcb, uint8_t priority);
