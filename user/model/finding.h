/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A finding: something that is wrong, where it is, the evidence for it and what to do about it. */
#pragma once

#include "user/model/finding_kinds.h"
#include "user/model/snapshot.h"

enum level {
	LEVEL_FAIL,
	LEVEL_WARN,
	LEVEL_INFO,
};

enum action {
	ACTION_DEFAULT, /* findings_add() replaces it with the kind's action */
	ACTION_DRAIN,	/* hardware is at fault */
	ACTION_CONFIGURE,
	ACTION_INVESTIGATE,
	ACTION_NONE,
};

/* What the findings of a kind are about. */
enum subject {
	SUBJECT_LINK,
	SUBJECT_LINKS, /* several links, or one of several */
	SUBJECT_SWITCH,
	SUBJECT_PART, /* a link, a switch or an unknown segment, as the finding says */
	SUBJECT_PATH, /* paths on which the trouble could not be located */
	SUBJECT_HOST,
	SUBJECT_PORT,
	SUBJECT_FABRIC,
};

enum finding_kind {
#define X(name, ...) KIND_##name,
	FINDING_KINDS(X)
#undef X
};

struct kind_info {
	const char *name;
	enum subject subject;
	enum action action;
	bool denies_paths; /* `denylist` steers traffic round the parts that it names */
	bool fails_acceptance;
	bool folds; /* it comes in numbers, so the text report gives them a few lines in all */
	const char *next_step;
};

/* Indexed by enum finding_kind. */
extern const struct kind_info finding_kinds[];
extern const size_t finding_kind_count;

struct link_name {
	const char *ends[2];
};

struct node_rack {
	const char *node, *rack;
};

/* What a technician needs to find the parts, as far as the topology knows it. */
#define MAX_LOCATED_LINKS 4
struct location {
	const char *cables[MAX_LOCATED_LINKS]; /* the links' labels */
	struct node_rack racks[2 * MAX_LOCATED_LINKS];
	size_t cable_count, rack_count;
};

/* What to do to a link's hardware, as its ends' counters and light say. */
enum repair {
	REPAIR_UNKNOWN,
	REPAIR_CLEAN_CONNECTOR,
	REPAIR_RESEAT_MODULE,
	REPAIR_REPLACE_MODULE,
	REPAIR_REPLACE_CABLE,
	REPAIR_REPLACE_SHARED_PART, /* a breakout cable or a line card */
};

/* The module in one end of a link. */
struct module_name {
	const char *port;   /* "node:port" */
	const char *serial; /* NULL if no module is known there */
	const char *part;   /* the vendor's part number, or NULL */
};

/* Why the root of a pause storm holds its neighbours up. */
enum pause_cause {
	PAUSE_CAUSE_UNKNOWN,
	PAUSE_CAUSE_HOST, /* it pauses while it receives little */
	PAUSE_CAUSE_INCAST,
	PAUSE_CAUSE_COLLISION,
};

/* A port that pauses keep from sending. */
struct pause_victim {
	const char *port;     /* "node:port" */
	const char *waits_on; /* the next port towards the root, or NULL if the root pauses it */
	double paused;	      /* the share of the time, from 0 to 1 */
	bool at_most;	      /* `paused` is a bound from a count of frames, not a measured time */
	bool is_host;
};

/* An incident on record that came before a finding's own. */
struct earlier_incident {
	uint64_t id;
	const char *kind, *place;
	uint64_t first_ms, last_ms;
	double worst_loss;
	const char *serial; /* if it was at another place, the module that both have had */
};

struct finding {
	enum level level;
	enum finding_kind kind;
	enum action action;
	const char *message;
	const char *next_step;

	/* Where it is: `link`, or `node`, or one of `links` if the finding is ambiguous. */
	struct link_name link;
	const char *node;
	const char *port;   /* "node:port", if it concerns one port of the node */
	const char *from;   /* the link's sending port, if only one direction suffers */
	const char *beyond; /* the switch at the far end of a group of parallel links from `node` */
	const char *tier;   /* which links, if the finding is about a whole tier or plane */
	uint64_t classes;   /* a bit for each DSCP, if only those classes suffer */

	/* The candidates of an ambiguous finding, or the links that a node's finding covers. */
	struct link_name *links;
	size_t link_count;
	const struct location *location; /* NULL if there is no label or rack */
	bool ambiguous;
	bool unlocated; /* `node` is not the culprit, only an end of the affected paths */

	bool has_loss;
	double loss, loss_low, loss_high;
	double large_loss; /* of the largest probes, if they are lost out of proportion */
	double extra_rtt_ns;
	double harm; /* the share of traffic that the named parts would lose; 1 if they are dead */
	double severity; /* orders the findings of one level */
	uint64_t since_ms;
	double capacity_lost; /* the share of their uplinks that bypassed parts cost the switches */
	uint64_t route_age_ms; /* since the traced routes that show it were confirmed; or 0 */

	/* The evidence: the probes across it, and how many paths and nodes they came from. */
	struct probe_counts counts;
	uint32_t paths;
	uint32_t reporters;

	/* From the counters and modules of the link's ends, where they are known. */
	bool marginal;			/* they are bad, whatever the finding's kind */
	const struct link_end *ends[2]; /* in the order of `link`; each may be NULL */
	enum repair repair;
	const char *repair_at;	       /* the port to work on; NULL for the cable */
	struct module_name modules[2]; /* in the order of `link` */

	/* Of a pause storm or deadlock, whose root is `port`. The nearest victims come first. */
	enum pause_cause pause_cause;
	const struct pause_victim *victims;
	size_t victim_count;

	/* From the journal, where there is one. */
	uint64_t incident;
	uint32_t occurrences; /* at this place in the last 30 days, this one included */
	const struct earlier_incident *earlier; /* the latest first, and only a few */
	size_t earlier_count;
};

typedef VEC(struct finding) findings_t;

/* Gives a finding its kind's action and next step, unless it has its own. */
struct finding finding_with_defaults(struct finding finding);
/* Appends a finding, with those defaults. The pointer is good until the next one is added. */
struct finding *findings_add(findings_t *findings, struct finding finding);

static inline void findings_free(findings_t *findings)
{
	vec_free(findings);
}

#define AUTO_FINDINGS CLEANUP(findings_free)

/* Orders findings worst first, for qsort(). */
int finding_compare(const void *first, const void *second);
void findings_sort(findings_t *findings);
/* Returns EXIT_FINDINGS if any of them is a failure or a warning. */
enum exit_status findings_status(const findings_t *findings);

/* Returns what the finding is about, as text that stays the same from one report to the next. */
const char *finding_where(const struct finding *finding, struct arena *arena);

static inline const char *kind_name(enum finding_kind kind)
{
	return finding_kinds[kind].name;
}

const char *level_name(enum level level);
const char *action_name(enum action action);
/* Both return NULL for the unknown one. */
const char *repair_name(enum repair repair);
const char *pause_cause_name(enum pause_cause cause);
