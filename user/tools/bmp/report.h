/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What `routes` has to say: resets beside link findings, and addresses on leaves. No I/O. */
#pragma once

#include "user/tools/bmp/context.h"
#include "user/tools/bmp/place.h"

#define BESIDE_MAX 5
/* Of the reports' findings, so many are tried against resets in all. */
#define BESIDE_MAX_TRIES 200000000

/* A link finding of a reset's time. */
struct beside {
	const struct link_event *event;
	int ends; /* how many of the session's two routers it names */
};

struct told_reset {
	const struct reset *reset;
	const char *router, *peer;
	struct beside beside[BESIDE_MAX]; /* the closest first */
	size_t beside_count;
};

struct route_finding {
	struct finding finding;
	const char *peer;		/* of a session */
	const char *prefix, *from, *to; /* of a move */
};

struct story {
	const struct placement *placement;
	const struct context *context;
	VEC(union fp_addr) asked;
	VEC(struct told_reset) resets;
	VEC(struct route_finding) findings; /* worst first */
	size_t unmatched;		    /* resets past BESIDE_MAX_TRIES */
	struct arena arena;
};

/* Set the first three members before. */
void story_make(struct story *story);
void story_free(struct story *story);
enum exit_status story_status(const struct story *story);

/* Its name by its own word or the topology's, or NULL. */
const char *story_peer_name(const struct story *story, const struct peer *peer);
const char *peer_state_name(enum peer_state state);

void story_write(const struct story *story, FILE *out);
void story_print(const struct story *story, bool all);
