/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Sampling coverage: the shortest incast that each sample source would show, and what it lost. */
#pragma once
#include "user/lib/input/doc.h"
#include "user/lib/output/json.h"
#include "user/lib/vec.h"
#include "user/model/sample_source.h"

/* The coverage of one sender, or the sum over several. */
struct coverage {
	uint64_t senders;     /* ports, mirror sessions or agents; 0: the source is not in use */
	uint64_t sample_rate; /* the coarsest */
	uint64_t shortest_ns; /* at the worst sender; 0 if not known yet */
	uint64_t received;    /* RoCE packets, mirrored packets or datagrams */
	uint64_t lost, restarts;
	uint64_t dropped;  /* samples that the agents themselves dropped while we listened */
	uint64_t unjudged; /* senders at which some incasts cannot be seen at all */

	/* Of sFlow. */
	uint64_t samples, roce_samples;
	/* Senders of which clearly fewer samples arrive than their rate promises. */
	uint64_t losing;
	/* Those of them that show incasts only from one counter poll to the next. */
	uint64_t by_counters;
	uint64_t unconfirmed; /* senders whose shortest_ns only holds if no policer takes samples */
	double arrived;	      /* the share of samples, at the worst sender; 0 if nothing tells */
};

struct sampling_coverage {
	struct coverage by[SAMPLE_SOURCES];
};

/* The ways in which an sFlow agent can fall short. */
enum shortfall {
	SHORTFALL_SILENT = 1 << 0,
	SHORTFALL_NO_SAMPLES = 1 << 1,
	SHORTFALL_LOSS = 1 << 2,
	SHORTFALL_SPARSE = 1 << 3,
	SHORTFALL_NO_COUNTERS = 1 << 4,
	SHORTFALL_NO_SPEED = 1 << 5,
	SHORTFALL_NO_PORT = 1 << 6,
	SHORTFALL_HEADER = 1 << 7,
	SHORTFALL_SHARED_ADDRESS = 1 << 8,
};

#define SHORTFALLS 9

/* An sFlow agent or a mirror session that has been heard. */
struct agent {
	enum sample_source source;
	union fp_addr address;
	uint32_t number;  /* the sub-agent, or the session */
	const char *node; /* NULL if unknown */
	uint64_t last_ms;
	struct coverage coverage;

	/* Of sFlow. */
	union fp_addr shared_address; /* if not zero, `address` is its datagrams' source instead */
	uint64_t dropped_before;      /* samples that it had dropped before we listened */
	uint64_t poll_interval_ns;
	uint64_t peak_samples; /* the most that arrived in one second */
	unsigned int shortfalls;
	const char *advice[SHORTFALLS]; /* for each shortfall, what it does and what to set */
	size_t advice_count;
};

typedef VEC(struct agent) agents_t;

/* These add `more` to `sum`: counts add up, and limits take the worse value. */
void coverage_add(struct coverage *sum, const struct coverage *more);
void sampling_coverage_add(struct sampling_coverage *sum, const struct sampling_coverage *more);
/* Writes the key "sampling" of a JSON object that is open. */
void sampling_coverage_write(const struct sampling_coverage *sampling, struct json *json);
/* Reads the value of that key. */
int sampling_coverage_read(const struct doc *doc, struct sampling_coverage *sampling);
/* Writes the list "agents". */
void agents_write(const agents_t *agents, struct json *json);
/* One piece of the agent's advice as a sentence that names the agent. */
const char *agent_advice_text(const struct agent *agent, size_t index, struct arena *arena);
