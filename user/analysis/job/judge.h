/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The steps of job_judge(), each in the file of its name, and what they share. */
#pragma once

#include "user/analysis/job/job.h"
#include "user/fabric/tiers.h"

enum reach {
	REACH_NONE,
	REACH_DRAINED, /* the job could use the link, if it were in service */
	REACH_USED,
};

struct judge {
	const struct job_question *question;
	const struct topology *topology;
	const struct fleet *fleet;
	const struct report *report;
	struct job_answer *answer;
	struct tiers tiers;

	/* reach_find() sets these, by the topology's numbers. */
	bool *used_nodes;
	uint8_t *link_reach; /* enum reach */
};

#define judge_adds(self, list, ...) \
	((void)vec_push(&(self)->answer->list, arena_printf(&(self)->answer->arena, __VA_ARGS__)))

/* How much of what a finding names is the job's. */
enum overlap {
	OVERLAP_NONE,
	OVERLAP_DRAINED,
	OVERLAP_MAYBE, /* some of the candidates are, and some are not */
	OVERLAP_SURE,
};

/* Finds the parts that the job's traffic can cross. */
void reach_find(struct judge *self);
void reach_free(struct judge *self);
/* `name` is a node, or a port that stands for its link. It may be NULL. */
bool reach_has(const struct judge *self, const char *name);
bool reach_has_host(const struct judge *self, const char *name);
enum overlap reach_overlap(const struct judge *self, const struct finding *finding);

/* Says what is missing unless every host's evidence covers the period, and its end above all. */
void period_check(struct judge *self);
/* Finds when a finding showed, as closely as the evidence tells. */
struct job_fault period_of_finding(const struct judge *self, const struct finding *finding);

/* Lists the job's victims of a storm or a deadlock. Returns whether it met the job at all. */
bool pauses_take_storm(struct judge *self, const struct finding *finding);
/* Adds what the job's NICs have counted, and sorts the list. */
void pauses_take_nics(struct judge *self);
