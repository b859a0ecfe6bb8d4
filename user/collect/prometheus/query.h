/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Instant queries to a server with Prometheus's HTTP API. */
#pragma once

#include "user/lib/input/doc.h"

struct query_options {
	const char *url;
	const char *token_file; /* holds a bearer token */
	const char *ca_file;
	uint64_t timeout_ns; /* of one query */
};

struct query_client;

int query_open(const struct query_options *options, struct query_client **client);
void query_close(struct query_client **client);

/*
 * Gives the list of series, good until the next query. The error is -E2BIG if a smaller query
 * might succeed.
 */
int query_instant(struct query_client *client, const char *selector, uint64_t time_ms,
		  const struct doc **series);
