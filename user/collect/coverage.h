/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* How well incasts can be seen: by each kind of witness, the shortest that would be, and what was
 * lost. */
#pragma once
#include "user/model/incast.h"

struct sight {
	uint64_t senders;     /* ports, mirror sessions or agents; 0: there is no such witness */
	uint64_t sample_rate; /* the coarsest */
	uint64_t shortest_ns; /* at the worst of them; 0 if not known yet */
	uint64_t received;    /* RoCE packets, mirrored packets or datagrams */
	uint64_t lost, restarts;
	uint64_t dropped;  /* samples, by the agents themselves */
	uint64_t unjudged; /* senders that are too sparse to judge by, or of unknown speed */
};

struct sights {
	struct sight by[WITNESSES];
};

void sights_collect(const struct instance *instance, struct sights *sights);
void sights_add(struct sights *sum, const struct sights *more);
/* As the object "sampling" of one that is open. */
void sights_write(const struct sights *sights, struct json *json);
int sights_read(const struct doc *doc, struct sights *sights);
/* A sentence, or NULL if there is no such witness. */
const char *sight_text(const struct sights *sights, enum incast_witness witness,
		       struct arena *arena);
void sights_print(const struct sights *sights);

/* An sFlow agent or a mirror session that has been heard. */
struct agent {
	enum incast_witness witness;
	union fp_addr address;
	uint32_t number;  /* of the sub-agent or session */
	const char *node; /* or NULL */
	uint64_t last_ms;
	uint64_t samples;
	struct sight sight;
};

typedef VEC(struct agent) agents_t;

void agents_collect(const struct instance *instance, struct arena *arena, agents_t *agents);
/* As the list "agents" of an object that is open. */
void agents_write(const agents_t *agents, struct json *json);
