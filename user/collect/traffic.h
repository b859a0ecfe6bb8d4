/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What an instance has received: its flows and its counters. */
#pragma once
#include "loader/instance/instance.h"
#include "user/lib/output/json.h"
#include "user/lib/vec.h"

#define DEFAULT_FLOWS_SHOWN 30

struct traffic {
	/* Most bytes first, and each counted once however many saw it. Times are on the wall clock.
	 */
	VEC(struct fp_flow) flows;
	struct fp_counters counters;
	uint32_t sample_rate;
	uint64_t speed_bps; /* of the fastest port */
};

int traffic_collect(const struct instance *instance, struct traffic *traffic);
void traffic_free(struct traffic *traffic);
/* Whether any RoCE has been seen, in any way. */
bool traffic_has_roce(const struct traffic *traffic);
/* Of what came whole or mirrored, over all classes. */
struct fp_class_counters roce_totals(const struct fp_counters *counters);

/* These write keys of an object that is open. */
void flows_write(const struct traffic *traffic, struct json *json);
void counters_write(const struct fp_counters *counters, struct json *json);

/* At most `limit` of them, or all for 0. */
void flows_print(const struct traffic *traffic, size_t limit);
/* Totals, marks and opcodes. */
void roce_counters_print(const struct fp_counters *counters);
/* Packets by reason. */
void reasons_print(const struct fp_counters *counters);
const char *reason_name(enum fp_reason reason);
const char *vantage_name(enum fp_vantage vantage);
