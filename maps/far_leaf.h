/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A variant of an uplink's path that goes on through the spine, and turns round at another leaf. */
#pragma once

#include "maps/path.h"

#define FP_MAX_FAR_LEAVES 8192
#define FP_FAR_LEAF_PORT_LEN 48

/* A far leaf's probes carry its index plus one as their path id. No path has generation 0. */
_Static_assert(FP_MAX_FAR_LEAVES < FP_MAX_PATHS, "far leaves' ids would be taken for paths'");

struct fp_far_leaf_route {
	union fp_addr destination;
	char port[FP_FAR_LEAF_PORT_LEN]; /* the spine's port to the leaf, without its node */
};

/* The receive path writes heard_seq, and the pacer the members from `seq` to sent_ns. */
struct fp_far_leaf {
	__u32 path_id; /* whose headers it borrows; 0: entry unused */
	__u32 heard_seq;
	__u32 seq;	/* of the latest probe */
	__u32 lost_run; /* probes lost in a row */
	__u32 pending;	/* the latest probe has not been accounted for */
	__u32 answered;
	__u64 since_ns; /* when the first probe of the run was sent */
	__u64 sent_ns;	/* and when the latest was */
	struct fp_far_leaf_route route;
};
FP_ASSERT_SIZE(struct fp_far_leaf, 104);
