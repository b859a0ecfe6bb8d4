/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "Was it the network?": what a job's nodes met, or what the probes prove that they did not. */
#pragma once

#include "user/analysis/report.h"

enum job_verdict {
	JOB_NETWORK,
	JOB_CLEAN,
	JOB_UNKNOWN,
};

struct job_question {
	const struct topology *topology;
	const struct names *nodes;
	uint64_t since_ms, until_ms; /* 0 where the period is open */
	const char *doubt;	     /* why `nodes` may not be all of the job's, or NULL */
};

/* It points into the report. */
struct job_answer {
	enum job_verdict verdict;
	findings_t findings;	   /* faults of the parts that the job's traffic can cross */
	incasts_t incasts;	   /* those to or from its nodes */
	VEC(const char *) missing; /* the evidence that a verdict of `clean` would need */
	size_t links;		   /* how many the job's traffic can cross */
	double loss_bound;	   /* each of them loses less, with 95% confidence; or 1 */
	struct arena arena;
};

/* `fleet` and `report` may be empty, where there is no evidence at all. */
void job_judge(const struct job_question *question, const struct fleet *fleet,
	       const struct report *report, struct job_answer *answer);
void job_answer_free(struct job_answer *answer);
const char *job_verdict_name(enum job_verdict verdict);
