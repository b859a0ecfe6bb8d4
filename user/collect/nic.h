/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* RDMA NICs' own counts of congestion, under one set of names for every driver. */
#pragma once
#include "loader/instance/instance.h"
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
_Static_assert(NIC_COUNTER_COUNT <= FP_NIC_COUNTERS, "a reading has no room for them");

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

/* `root` is as for rdma_ports_list(). */
void nics_read(const char *root, struct arena *arena, nics_t *nics);
/* Takes one of the interface's ethtool statistics into account, if it is of pause frames. */
void nic_take_statistic(void *nic, const char *name, uint64_t value);
/* Reads them, sets `recent` against an earlier reading of about a window ago, and keeps this one.
 */
void nics_collect(const struct instance *instance, uint64_t window_ns, struct arena *arena,
		  nics_t *nics);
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
