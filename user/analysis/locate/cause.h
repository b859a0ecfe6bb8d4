/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The stages of the analysis and what passes between them. Each stage gives every path a verdict
 * on one symptom, and finds the fewest parts that explain the bad ones.
 */
#pragma once

#include "user/analysis/fleet/fleet.h"

enum symptom {
	SYMPTOM_DOWN,
	SYMPTOM_NEVER,	/* has never answered */
	SYMPTOM_OUTAGE, /* was down in the window, and is up again */
	SYMPTOM_LOSS,
	SYMPTOM_DELAY,
	SYMPTOM_DUPLICATION,
	SYMPTOM_REORDERING,
	SYMPTOMS,
};

static inline bool symptom_is_failure(enum symptom symptom)
{
	return symptom == SYMPTOM_DOWN || symptom == SYMPTOM_OUTAGE || symptom == SYMPTOM_LOSS;
}

/* The probes that came back twice, or out of order; for any other symptom, those that were lost. */
static inline double symptom_count(enum symptom symptom, const struct probe_counts *counts)
{
	if (symptom == SYMPTOM_DUPLICATION)
		return (double)counts->duplicated;
	return (double)(symptom == SYMPTOM_REORDERING ? counts->reordered : counts->lost);
}

enum verdict {
	VERDICT_SILENT, /* the path is no evidence */
	VERDICT_GOOD,
	VERDICT_BAD,
	VERDICT_FAINT, /* a few probes got through, too few to clear anything */
};

enum cause_shape {
	CAUSE_PART,
	CAUSE_AMBIGUOUS, /* one of `parts` */
	CAUSE_TOGETHER,	 /* all of `parts`, which share `node` */
	CAUSE_NIC,	 /* all of `parts`: the ports of one adapter of `node` */
	CAUSE_PATHS,	 /* no part: other paths vouch for each; they turn at `node` */
	CAUSE_SEGMENTS,	 /* all of `parts`: unknown segments that end at `node` */
	CAUSE_HOST,	 /* all of `parts`: the links of `node`, which is itself the cause */
	CAUSE_TIER,	 /* all of `parts`, which are too many to be faults */
	CAUSE_ABSORBED,	 /* merged into another cause */
};

/* What the evidence says of a cause, from the surest fault down to no fault at all. */
enum reading {
	READING_FAULT,
	READING_ONE_PATH,	/* only the last snapshot shows it */
	READING_ONLY_CALLERS,	/* the hosts there may have stopped reflecting */
	READING_RIVALLED,	/* other links would explain its few lossy paths nearly as well */
	READING_COUNTS_ONLY,	/* the loss is slight, and nothing shows when probes were lost */
	READING_UNKNOWN_ROUTES, /* every loss may have been on an unknown segment instead */
	READING_OVERSHADOWED,	/* the paths that show it cross a worse part too */
	READING_LIKE_CONGESTED, /* other links lose as much to congestion */
	READING_BURSTS,		/* the loss came in a few bursts, with no sign of a queue */
	READING_SOME_QUEUES,	/* there were queues, which may or may not be the cause */
	READING_AMONG_CONGESTED_ROUTES, /* it is a route, and most that lose are congested */
	READING_LIKELY_CONGESTION,
	READING_CONGESTION,
	READING_PASSING, /* a burst or two, which is no finding */
};

static inline bool reading_may_be_fault(enum reading reading)
{
	return reading <= READING_SOME_QUEUES;
}

/* The longest that a queue overflows at a stretch. A link that drops takes longer to return. */
#define BURST_MS 50

struct evidence {
	struct probe_counts counts;
	uint32_t paths;
	uint32_t reporters;
	uint32_t example; /* a path */
	uint64_t since_ms;
};

struct cause {
	enum symptom symptom;
	enum cause_shape shape;
	uint32_t part; /* the likeliest, or NONE */
	uint32_t node;
	VEC(uint32_t) parts;
	enum reading reading;
	double rate; /* what the loss model added to the background (see profile.h) */
	double loss, loss_low, loss_high;
	double large_loss; /* of the largest probes, if they are lost out of proportion */
	double extra_ns;
	struct evidence evidence;
	/* These are set where only a sub-component of the part is at fault. */
	uint64_t classes; /* a bit for each DSCP */
	uint8_t from_end; /* the link's sending end, plus one */
	bool transit;
	bool per_path;
	bool has_rival;		/* too close for a drain, but not close enough to be a candidate */
	bool on_unknown_routes; /* only paths with an unknown segment lost probes */
	bool without_queues;	/* its paths lost many probes, and next to none were delayed */
	bool young;		/* the loss began within the window, and is measured since then */
	bool staggered;		/* the links of a group began to fail at different times */
	bool unsettled;		/* its paths were changing while the snapshots were being taken */
};

typedef VEC(struct cause) causes_t;

/* Sets the loss, with the 95% interval that so many lost probes give. */
void cause_set_loss(struct cause *cause, double loss, double lost);

/* Adds a cause for each part that is needed to explain the bad paths, which become silent. */
void cover_bad_paths(const struct fleet *fleet, uint8_t *verdicts, enum symptom symptom,
		     causes_t *causes);

/* Keeps one of the candidates that are sub-components of one part. */
void candidates_distinct(const struct fleet *fleet, struct cause *cause);
/* Sums up those of the part's paths whose verdict is `wanted`. */
struct evidence evidence_of_part(const struct fleet *fleet, uint32_t part, const uint8_t *verdicts,
				 enum verdict wanted);
void evidence_add(struct evidence *sum, const struct evidence *more);
void evidence_add_path(struct evidence *evidence, const struct fleet *fleet, uint32_t path);

/* A path's counts, as loss_locate() uses them. A path without probes is no evidence. */
struct trial {
	float lost;
	float returned;
	double pass; /* its chance of returning, by the model so far */
};

static inline double trial_expected_losses(const struct trial *trial)
{
	return (trial->lost + trial->returned) * (1 - trial->pass);
}

struct background;

struct loss_question {
	struct trial *trials;
	/*
	 * Dead paths that no dead part explains. Each joins the trials once lossy parts explain it.
	 */
	const uint32_t *withheld;
	size_t withheld_count;
	const struct background *background;
	double min_loss;
	bool hosts; /* a host may be blamed instead of all its links */
};

/*
 * Adds a cause for each part that loses at least `min_loss`, and clearly more than the background.
 */
void loss_locate(const struct fleet *fleet, const struct loss_question *question, causes_t *causes);

/* Judges the paths whose verdict is not silent by their round-trip time, and covers the slow. */
void delay_locate(const struct fleet *fleet, uint8_t *verdicts, causes_t *causes);

/* A part that was down for a moment, and goes on losing, is lossy rather than recovered. */
void causes_drop_lesser_outages(const struct fleet *fleet, causes_t *causes);
/* Leaves no cause on a sub-component, and at most one failure on a part. */
void causes_merge_subcomponents(const struct fleet *fleet, causes_t *causes);
/* Drops the unknown segments that a named part explains, and joins those that share an end. */
void causes_merge_segments(const struct fleet *fleet, causes_t *causes);
/* Merges causes that are one: most of a switch, one adapter, or links that failed together. */
void causes_group(const struct fleet *fleet, causes_t *causes);
/* Merges slow links that are too many to be faults. */
void causes_group_slow(causes_t *causes);
