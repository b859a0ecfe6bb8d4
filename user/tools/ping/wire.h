/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Single probes sent from this process, beside whatever is attached, and what comes back of them.
 */
#pragma once

#include "loader/instance/configure.h"
#include "user/fabric/plan/plan.h"

struct wire;

enum answer_kind {
	ANSWER_RETURNED,
	ANSWER_CORRUPT,
	ANSWER_ICMP, /* an error about it */
};

struct answer {
	enum answer_kind kind;
	uint32_t serial;
	uint64_t rtt_ns;
	union fp_addr from;
	bool expired; /* the error is that its hop limit ran out */
	bool repeated;
};

/* The port must have its gateway. */
int wire_open(const struct port_request *port, uint16_t stamp_port, struct wire **wire);
void wire_close(struct wire **wire);

/* `hop_limit` and `ip_len` may be 0, for the path's own and the least. Returns its serial, from 0.
 */
int wire_send(struct wire *wire, const struct path_request *path, uint8_t hop_limit,
	      uint32_t ip_len);
/* Returns 1 and an answer; or 0 at the deadline, on the monotonic clock, or if a stop is requested.
 */
int wire_receive(struct wire *wire, uint64_t deadline_ns, struct answer *answer);
/* Frames that this process was too slow for, which may have been answers. */
uint64_t wire_missed(struct wire *wire);
