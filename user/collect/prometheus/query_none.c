// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Takes the place of query_curl.c in a build without libcurl. */
#include "user/collect/prometheus/query.h"

int query_open(const struct query_options *options, struct query_client **client)
{
	return fail_system(
		-EOPNOTSUPP,
		"this fabprobe was built with CURL=no, so it cannot query Prometheus; use a full build, or snapshots");
}

void query_close(struct query_client **client)
{
}

int query_instant(struct query_client *client, const char *selector, uint64_t time_ms,
		  struct query_answer *answer)
{
	return query_open(NULL, NULL);
}
