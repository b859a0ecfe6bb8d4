/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Judges what each port receives, by its error counters and its FEC. */
#pragma once

#include "user/analysis/link/graph.h"

/* The pre-FEC bit error ratio that RS(544,514) is specified to correct. */
#define FEC_LIMIT 2.4e-4

enum grade {
	GRADE_CLEAN,
	GRADE_PASSED_ON, /* its bad frames may have been damaged on an earlier link */
	GRADE_EXCUSED,	 /* the link also went down, which makes errors */
	GRADE_DOUBTFUL,
	GRADE_BAD,
	GRADE_FAILING,
};

struct reception {
	enum grade grade;
	double errors_per_s; /* that FEC did not mend; 0 if there were too few to tell */
	bool only_fcs;	     /* nothing but bad checksums shows them */
	bool noisy;	     /* it has errors, before FEC or after, and not only link-downs */
	const char *text;    /* "h1:eth1 counted ..." */
};

/* Returns a reception for each port, which the caller frees. `window_ms` is the report's. */
struct reception *receptions_judge(const struct link_graph *graph, uint64_t window_ms);

/* The port's recent pre-FEC bit error ratio, or 0 if it is not known. */
double pre_fec_ratio(const struct link_end *end, uint64_t speed_bps);
/* Whether the end has a count that would show damaged frames. */
bool end_sees_errors(const struct link_end *end);
