/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The time that a snapshot covers, on the instance's clock. */
#pragma once

#include "loader/instance/instance.h"
#include "user/model/snapshot.h"

/* A whole number of time buckets, of which the last may still be filling. */
struct span {
	uint64_t from_ns;
	uint64_t to_ns;
	uint64_t now_ns;
	uint64_t width_ns; /* of a bucket */
	uint64_t wall_offset_ns;
	bool current; /* it ends now */
};

/* Fits the period to the buckets. Fails if the maps hold nothing of it. */
int span_choose(const struct instance *instance, const struct period *period, struct span *span);
/* Converts a time on the instance's clock to Unix milliseconds. */
uint64_t span_wall_ms(const struct span *span, uint64_t time_ns);
/* For how long, at most, the log shows the host losing packets between the two times. */
uint64_t trouble_within_ns(const struct fp_trouble_log *log, uint64_t from_ns, uint64_t to_ns);
