/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A probe run sends a number of probes along one path, and keeps statistics of their answers. */
#pragma once

#include "user/tools/ping/socket.h"

struct probe_run {
	const struct path_request *path;
	uint64_t count;
	uint64_t interval_ns, timeout_ns;
	uint32_t ip_len;
	uint8_t hop_limit;
	/* If set, this is called for each answer as it comes, with its probe's number. */
	void (*each)(const struct answer *answer, uint64_t nth);
};

struct run_statistics {
	uint64_t sent; /* probes whose fate is known */
	uint64_t returned, corrupt, duplicated, errors;
	uint64_t min_ns, median_ns, max_ns; /* RTTs of the returns, or else of the errors */
	struct answer last;
};

static inline uint64_t statistics_lost(const struct run_statistics *statistics)
{
	return statistics->sent - statistics->returned;
}

/* Sends the probes and waits for their answers. The run ends early if a stop is requested. */
int probe_run_perform(struct probe_socket *sock, const struct probe_run *run,
		      struct run_statistics *statistics);
/* Writes the key "rtt" into the open object, if anything answered. */
void statistics_write_rtt(const struct run_statistics *statistics, struct json *json);
