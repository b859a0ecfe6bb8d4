/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Metrics, in Prometheus's text format or as JSON. A family's samples must come together. */
#pragma once

#include "user/lib/output/json.h"

struct exposition {
	FILE *out;
	struct json json;      /* unused for text */
	const char *common[2]; /* a label of every sample, or NULLs */
	const char *name, *help;
};

void exposition_begin(struct exposition *exposition, FILE *out, bool as_json);
void exposition_end(struct exposition *exposition);

/*
 * A name that ends in _total is a counter, and any other a gauge. Without samples it is not shown.
 */
void metric_family(struct exposition *exposition, const char *name, const char *help);
/* `labels` are names and values in turn, up to a NULL name. A NULL value leaves its label out. */
void metric_sample_with(struct exposition *exposition, double value, const char *const *labels);
#define metric_sample(exposition, value, ...) \
	metric_sample_with(exposition, (double)(value), (const char *const[]){ __VA_ARGS__, NULL })
/* A family of one sample. */
#define metric_single(exposition, name, value, help) \
	(metric_family(exposition, name, help), metric_sample(exposition, value, NULL))
