/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What a sampled frame may show to others. */
#pragma once
#include "maps/feed.h"

/* Zeroes RDMA addresses, keys and payload. Any other frame is zeroed beyond 64 bytes. */
void sample_blank(struct fp_sample *sample);
