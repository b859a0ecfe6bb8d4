/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "Was it the network?": what a job's nodes met, or what the probes prove that they did not. */
#pragma once

#include "user/analysis/report.h"
#include "user/model/incident.h"

enum job_verdict {
	JOB_NETWORK,
	JOB_CLEAN,
	JOB_UNKNOWN,
};

struct job_question {
	const struct topology *topology;
	const struct names *nodes;
	uint64_t since_ms, until_ms; /* 0 where the period is open */
	const char *doubt;	     /* why these may not be the job's nodes or time, or NULL */
	const char *no_evidence;     /* why there is none at all, if that is known */
	const struct incidents *incidents; /* those on record that overlap the period */
};

/* A finding, and the stretch of the evidence in which it showed. */
struct job_fault {
	const struct finding *finding;
	uint64_t from_ms, to_ms;
};

/* A port of the job's that was paused. */
struct job_pause {
	const char *port;
	const char *root; /* of the storm; NULL where only the NIC has counted pause frames */
	double paused;	  /* the share of the time */
	bool at_most;	  /* `paused` is a bound from a count of frames */
	uint64_t from_ms, to_ms;
};

/* It points into the report and the incidents. */
struct job_answer {
	enum job_verdict verdict;
	VEC(struct job_fault) faults;		/* of the parts that the job's traffic can cross */
	VEC(const struct incident *) incidents; /* on record for those parts */
	incasts_t incasts;			/* those to or from its nodes */
	VEC(struct job_pause) pauses;		/* the longest first */
	VEC(const char *) missing; /* the evidence that a verdict of `clean` would need */
	VEC(const char *) notes;   /* what the verdict takes for granted */
	size_t links;		   /* how many the job's traffic can cross */
	double loss_bound;	   /* each of them loses less, with 95% confidence; or 1 */
	struct arena arena;
};

/* `fleet` and `report` may be empty, where there is no evidence at all. */
void job_judge(const struct job_question *question, const struct fleet *fleet,
	       const struct report *report, struct job_answer *answer);
void job_answer_free(struct job_answer *answer);
const char *job_verdict_name(enum job_verdict verdict);
