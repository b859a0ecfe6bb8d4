/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Who is at the other end of each port. */
#pragma once
#include "maps/types.h"

#define FP_LLDP_BYTES 512

struct fp_neighbour {
	/* The latest LLDP frame, as it came; readers parse it. */
	__u64 heard_ns; /* 0 while it is being written */
	__u32 len;
	__u32 reserved;
	__u8 frame[FP_LLDP_BYTES];
	/* Written by `doctor`: the switch port whose SIDs bring probes back here. */
	__u64 carrier_changes; /* of the interface then; it holds until that changes */
	char answers_as[FP_NAME_LEN];
};
FP_ASSERT_SIZE(struct fp_neighbour, 792);
