/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Flows and counters as keys of a JSON object that is open. */
#pragma once
#include "user/lib/output/json.h"
#include "user/model/traffic.h"

/* Writes "sample_rate" and "flows". */
void flows_write(const struct traffic *traffic, struct json *json);
/* Writes "packets", "roce", "pfc" and "sflow". */
void counters_write(const struct fp_counters *counters, struct json *json);
