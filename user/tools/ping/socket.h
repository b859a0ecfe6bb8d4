/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Sends single probes from this process, beside whatever is attached, and reads their answers. */
#pragma once

#include "loader/instance/configure.h"
#include "user/fabric/plan/plan.h"

struct probe_socket;

enum answer_kind {
	ANSWER_RETURNED,
	ANSWER_CORRUPT,
	ANSWER_ICMP, /* an ICMP error that quotes the probe */
};

struct answer {
	enum answer_kind kind;
	uint32_t serial;
	uint64_t rtt_ns;
	union fp_addr from;
	bool expired; /* the ICMP error says that the hop limit ran out */
	bool repeated;
};

/* Opens a packet socket and a capture on the port, whose gateway must be known. */
int probe_socket_open(const struct port_request *port, uint16_t stamp_port,
		      struct probe_socket **sock);
void probe_socket_close(struct probe_socket **sock);

/*
 * Sends one probe and returns its serial, which counts from 0. A `hop_limit` of 0 means the path's
 * own, and an `ip_len` of 0 the smallest size.
 */
int probe_socket_send(struct probe_socket *sock, const struct path_request *path, uint8_t hop_limit,
		      uint32_t ip_len);
/*
 * Waits for an answer until a deadline on the monotonic clock. Returns the number of answers read,
 * which is 0 at the deadline or when a stop is requested, or a negative errno.
 */
int probe_socket_receive(struct probe_socket *sock, uint64_t deadline_ns, struct answer *answer);
/* Counts the frames that the capture dropped. Some of them may have been answers. */
uint64_t probe_socket_missed(struct probe_socket *sock);
