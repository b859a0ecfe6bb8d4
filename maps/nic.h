/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Earlier readings of the RDMA NICs' counters, so that a short-lived command can give rates. */
#pragma once
#include "maps/types.h"

#define FP_NIC_COUNTERS 8
#define FP_NIC_READINGS 8

struct fp_nic_reading {
	__u64 time_ns;			 /* 0: unused, or being written */
	__u64 ports_hash;		 /* of their names, in order */
	__u64 name_hashes[FP_MAX_PORTS]; /* of the device that each row of values belongs to */
	__u64 values[FP_MAX_PORTS][FP_NIC_COUNTERS];
};

/* No program touches this. */
struct fp_nics {
	char root[FP_NAME_LEN]; /* empty: the usual */
	struct fp_nic_reading readings[FP_NIC_READINGS];
};
FP_ASSERT_SIZE(struct fp_nics, 37248);
