/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* RDMA NICs' own counts of congestion, under one set of names for every driver. */
#pragma once

#include "user/model/schema.h"

#define NIC_COUNTERS(X)                                                   \
	X(ecn_marks, "ECN-marked packets received.")                      \
	X(cnps_sent, "Congestion notifications sent.")                    \
	X(cnps_received, "Congestion notifications received.")            \
	X(sequence_errors, "Packets out of sequence, and NAKs for them.") \
	X(timeouts, "Acknowledgement time-outs and resends.")             \
	X(pauses, "Pause frames received, priority or global.")           \
	X(buffer_drops, "Packets dropped for want of a receive buffer.")  \
	X(icrc_errors, "RoCE packets received with a bad ICRC.")

enum nic_counter {
#define X(name, help) NIC_##name,
	NIC_COUNTERS(X)
#undef X
	NIC_COUNTER_COUNT
};

/* The driver has no such counter. */
#define NIC_ABSENT TOTAL_UNKNOWN

struct nic {
	const char *node;      /* set only in a report */
	const char *device;    /* "mlx5_0/1" */
	const char *interface; /* or NULL */
	uint64_t totals[NIC_COUNTER_COUNT];
	uint64_t recent[NIC_COUNTER_COUNT];
	uint64_t recent_ms; /* the span of `recent`; 0 if there is no earlier reading */
};

typedef VEC(struct nic) nics_t;

extern const struct schema nic_schema;

/* How far a counter rose that may have wrapped at 32 bits, or been reset. */
uint64_t counter_rise(uint64_t before, uint64_t now);
/* Writes the NIC's keys into an object that is open. */
void nic_write_fields(const struct nic *nic, struct json *json);
