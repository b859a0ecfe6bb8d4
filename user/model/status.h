/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* An attached instance's settings and counters, as `status`, `attach` and `metrics` show them. */
#pragma once

#include "maps/counters.h"
#include "maps/pacer.h"
#include "user/model/snapshot.h"

struct port_status {
	const char *name; /* of the interface */
	const char *mode; /* "native", "generic", "tc" or "none" */
	const char *hook; /* whether our program is still there; set by status_diagnose() */
	bool missing;	  /* it did not exist at `attach --allow-missing` */
	bool nic_clock;
	uint64_t speed_bps; /* 0 if unknown */
	uint64_t incast_window_ns;
	bool has_gateway;
	uint8_t gateway_mac[FP_MAC_LEN];
	size_t paths;
	uint64_t results[FP_SEND_RESULTS]; /* probes, by what sending them returned */
};

/* What the pacer really did in the last few seconds. A busy or virtual CPU misses ticks. */
struct achieved_rate {
	uint64_t window_ns; /* 0 if the pacer has only just started */
	double ticks_per_second;
	double probes_per_second;
};

struct pacer_status {
	const char *interface; /* NULL if there is no pacer */
	uint64_t interval_ns;
	uint64_t slowest_interval_ns; /* the longest that a path waits for its turn */
	uint64_t timeout_ns;
	uint32_t budget;
	bool rotating; /* the plan is over the budget, so paths take turns */
	double planned_probes_per_second;
	struct achieved_rate achieved;
	uint32_t cpu;
	bool cpu_pinned;
	uint64_t ticks, seeds, early_tokens, runaway_tokens;
};

struct tracer_status {
	size_t paths;	   /* whose routes it traces; 0 if it is off */
	size_t known;	   /* of those, the ones whose route has been followed to its end */
	uint64_t sweep_ns; /* as set, or as long as the latest took if that is more */
	uint64_t queries;
	uint64_t moves; /* of a path from one route to another */
};

struct reflector_status {
	uint64_t replies_per_second; /* the limit; 0 if the reflector is off */
	uint16_t port;
	bool stateless;
};

struct status {
	const char *node;
	const char *pin_root;
	uint32_t layout_version;
	uint64_t attached_ms;
	uint64_t memory_bytes;
	uint32_t sample_rate;
	double incast_threshold;
	size_t paths, max_paths, max_flows;
	bool collecting; /* sFlow or mirrors are accepted */
	uint64_t events, incasts;
	struct pacer_status pacer;
	struct tracer_status tracer;
	struct reflector_status reflector;
	VEC(struct port_status) ports;
	agents_t agents;
	struct fp_counters counters;
	/* The node's stalls and sampling coverage; set by status_diagnose(). */
	struct snapshot diagnosis;
	const char *orphans; /* what an earlier instance has left, or NULL; likewise */
	struct arena arena;
};

void status_free(struct status *status);
#define AUTO_STATUS CLEANUP(status_free)

/* The name of a result in JSON and in metrics, such as "no_carrier". */
const char *send_result_name(enum fp_send_result result);
/* Says which clock times the probes. */
const char *status_clock_source(const struct status *status);
