/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What other tools' files say about a fabric, before it is reconciled. Each reader only takes down
 * cables and facts, under the names that its file uses; survey_build() makes a topology of them.
 */
#pragma once

#include "user/fabric/topology.h"
#include "user/lib/input/doc.h"

struct origin {
	const char *file;
	uint32_t line;
};

struct cable_end {
	const char *node, *port;
	uint32_t position; /* from 1: it is the switch's so-manyth port, if that has a list of them
			    */
};

struct cable {
	struct cable_end ends[2];
	uint64_t speed_bps;
	struct origin origin;
};

enum fact_kind {
	FACT_NODE,   /* it exists; `text` may say what it is, as a group, a type or a capability */
	FACT_SWITCH, /* it is not a host */
	FACT_PORT,   /* one of a SONiC switch's; `text` is its alias */
	FACT_UN,
	FACT_USD,
	FACT_DECAP, /* `text` is its VRF */
	FACT_PORT_SID,
	FACT_ADDRESS, /* `sid` has it, with the length of its subnet */
	FACT_VRF,
	FACT_SPEED,
	FACT_IFINDEX,
	FACT_AGENT,
	FACT_ROUTE, /* to `sid`, by `next_hop` or `port`, in the VRF `text` */
};

struct fact {
	enum fact_kind kind;
	const char *node, *port, *text;
	struct sid sid;
	union fp_addr next_hop;
	uint64_t number;
	struct origin origin;
};

enum remark_kind {
	REMARK_CONFLICT,
	REMARK_WARNING,
	REMARK_MISSING,
	REMARK_LEFT_OUT,
	REMARK_KINDS,
};

struct survey {
	VEC(struct cable) cables;
	VEC(struct fact) facts;
	VEC(const char *) remarks[REMARK_KINDS];
	struct topology *native; /* a file of ours among the rest, which they add to */
	struct arena arena;
};

#define survey_remark(survey, kind, ...) \
	((void)vec_push(&(survey)->remarks[kind], arena_printf(&(survey)->arena, __VA_ARGS__)))

/* These copy the names, and refuse those that a topology could not hold. */
int survey_cable(struct survey *survey, struct cable cable);
int survey_fact(struct survey *survey, struct fact fact);
/* Parses `text` into the fact's `sid` first. An address without a length has all its bits. */
int survey_prefix(struct survey *survey, struct fact fact, const char *text);
void survey_free(struct survey *survey);

static inline struct origin origin_of(const struct doc *doc)
{
	return (struct origin){ doc->file, doc->line };
}

#define origin_fail(origin, format, ...) \
	fail_input("%s:%u: " format, (origin).file, (origin).line, ##__VA_ARGS__)

int survey_build(struct survey *survey, const char *name, struct topology **topology);
