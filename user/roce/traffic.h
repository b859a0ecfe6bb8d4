/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What an instance has received: its flows and its counters. */
#pragma once

#include "loader/instance.h"
#include "user/output/json.h"
#include "user/util/vec.h"

#define DEFAULT_FLOWS_SHOWN 30

struct traffic {
	VEC(struct fp_flow) flows; /* most bytes first; times are on the wall clock */
	struct fp_counters counters;
	uint32_t sample_rate;
};

int traffic_collect(const struct instance *instance, struct traffic *traffic);
void traffic_free(struct traffic *traffic);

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
