/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A number of probes along one path, and what became of them. */
#pragma once

#include "user/tools/ping/wire.h"

struct volley {
	const struct path_request *path;
	uint64_t count;
	uint64_t interval_ns, timeout_ns;
	uint32_t ip_len;
	uint8_t hop_limit;
	/* Told of each answer as it comes, with its number in the volley. May be NULL. */
	void (*each)(const struct answer *answer, uint64_t nth);
};

struct tally {
	uint64_t sent; /* whose fate is known */
	uint64_t returned, corrupt, duplicated, errors;
	uint64_t min_ns, median_ns, max_ns; /* of the errors, if nothing returned */
	struct answer last;
};

static inline uint64_t tally_lost(const struct tally *tally)
{
	return tally->sent - tally->returned;
}

/* Ends early if a stop is requested. */
int volley_fire(struct wire *wire, const struct volley *volley, struct tally *tally);
/* As the object "rtt" of one that is open, if anything answered. */
void tally_write_rtt(const struct tally *tally, struct json *json);
