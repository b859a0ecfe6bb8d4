/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* When the host itself was losing packets, so that a reader can excuse just that time. */
#pragma once

#include "maps/types.h"

/* Trouble that resumes within this time extends the last entry, so a log covers over a minute. */
#define FP_TROUBLE_GAP_NS FP_NS_PER_S
#define FP_TROUBLES 64

struct fp_trouble {
	__u64 from_ns;
	__u64 to_ns;
	__u64 losing_ns; /* how much of that time the host was losing packets */
};

struct fp_trouble_log {
	__u64 count; /* the newest entry is at (count - 1) % FP_TROUBLES */
	struct fp_trouble entries[FP_TROUBLES];
};
