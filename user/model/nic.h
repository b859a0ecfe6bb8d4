/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* RDMA NICs' own counts of congestion, under one set of names for every driver. */
#pragma once

#include "user/lib/input/doc.h"
#include "user/lib/output/exposition.h"
#include "user/lib/vec.h"

#define NIC_COUNTERS(X)                                                   \
	X(ecn_marks, "ECN-marked packets received.")                      \
	X(cnps_sent, "Congestion notifications sent.")                    \
	X(cnps_received, "Congestion notifications received.")            \
	X(sequence_errors, "Packets out of sequence, and NAKs for them.") \
	X(timeouts, "Acknowledgement time-outs and resends.")             \
	X(pauses, "Priority pause frames received.")

enum nic_counter {
#define X(name, meaning) NIC_##name,
	NIC_COUNTERS(X)
#undef X
	NIC_COUNTER_COUNT
};

/* The driver has no such counter. */
#define NIC_ABSENT UINT64_MAX

struct nic {
	const char *node;      /* in a report; else NULL */
	const char *device;    /* "mlx5_0/1" */
	const char *interface; /* or NULL */
	uint64_t totals[NIC_COUNTER_COUNT];
	uint64_t recent[NIC_COUNTER_COUNT];
	uint64_t recent_ms; /* what those are of; 0 if there is no earlier reading */
};

typedef VEC(struct nic) nics_t;

/* How much a counter rose that may have wrapped at 32 bits, or been reset. */
uint64_t counter_rise(uint64_t before, uint64_t now);

/* As keys of an object that is open. */
void nic_write_fields(const struct nic *nic, struct json *json);
/* As the list "nics", unless it is empty. */
void nics_write(const nics_t *nics, struct json *json);
int nic_parse(const struct doc *doc, struct nic *nic);
void nics_expose(const nics_t *nics, struct exposition *out);
/* "fabprobe_nic_NAME_total". */
const char *nic_metric_name(enum nic_counter counter);
