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
	uint64_t dropped;  /* samples that the agents themselves dropped */
	uint64_t unjudged; /* senders that are too sparse to judge by, or of unknown speed */
};

struct sampling_coverage {
	struct coverage by[SAMPLE_SOURCES];
};

/* An sFlow agent or a mirror session that has been heard. */
struct agent {
	enum sample_source source;
	union fp_addr address;
	uint32_t number;  /* the sub-agent, or the session */
	const char *node; /* NULL if unknown */
	uint64_t last_ms;
	uint64_t samples;
	struct coverage coverage;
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
