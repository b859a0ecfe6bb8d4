/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Instant queries to a server with Prometheus's HTTP API. */
#pragma once

#include "user/lib/input/doc.h"

struct query_options {
	const char *url;
	const char *token_file; /* holds a bearer token */
	const char *ca_file;
	const char *cert_file, *key_file; /* of the client; the first may hold both */
	const char *const *headers;	  /* each is "Name: value" */
	size_t header_count;
	uint64_t timeout_ns; /* of one query, and of the waits before it is tried again */
};

/* What it points to is good until the next query. */
struct query_answer {
	const struct doc *series; /* a list */
	const char *partial;	  /* NULL, or the server's words for why it left something out */
};

struct query_client;

int query_open(const struct query_options *options, struct query_client **client);
void query_close(struct query_client **client);

/* Tries again while the server is busy. The error is -E2BIG if a smaller query might succeed. */
int query_instant(struct query_client *client, const char *selector, uint64_t time_ms,
		  struct query_answer *answer);
