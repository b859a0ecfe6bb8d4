/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Findings from a fleet's snapshots. Making them does no I/O. */
#pragma once

#include "user/analysis/fleet/fleet.h"
#include "user/analysis/infiniband/fabric.h"
#include "user/analysis/nic.h"

#define DEFAULT_MIN_LOSS 1e-4

enum level {
	LEVEL_FAIL,
	LEVEL_WARN,
	LEVEL_INFO,
};

struct link_name {
	const char *ends[2];
};

struct finding {
	enum level level;
	const char *kind;
	const char *message;
	const char *next_step;
	/* One of these two is set, unless the finding is ambiguous. */
	struct link_name link;
	const char *node;
	const char *port;   /* of a stall that concerns one alone */
	const char *from;   /* the link's port, if only what leaves by it suffers */
	const char *beyond; /* the other end of a group of parallel links from `node` */
	uint64_t classes;   /* a bit for each DSCP, if only those suffer */
			    /* The candidates of an ambiguous finding, or the links of a node's. */
	struct link_name *links;
	size_t link_count;
	bool ambiguous;
	bool unlocated; /* `node` is only where the troubled ways end */
	bool has_loss;
	double loss, loss_low, loss_high;
	double extra_rtt_ns;
	double harm; /* the share of traffic that the parts named would lose; 1 if they are dead */
	double severity; /* orders findings of one level */
	uint64_t since_ms;
	/* The evidence. */
	struct probe_counts counts;
	uint32_t paths;
	uint32_t reporters;
};

struct unknown_link {
	struct link_name link;
	bool unprobed; /* no path crosses it; otherwise none that does got through */
};

struct report_options {
	const struct topology *topology; /* or NULL */
	const struct names *nodes;	 /* the only ones expected to report, or NULL for all */
	double min_loss;
	bool host_scope; /* only the reporting nodes' own links can fail */
	bool one_node;	 /* nobody else was asked, so nobody else is silent */
};

/* Names belong to the fleet and the topology. */
struct report {
	VEC(struct finding) findings; /* worst first */
	incasts_t incasts;	      /* and collisions, after them */
	struct sights sights;
	struct nic_roles nic_roles;
	struct ib_fabrics ib_fabrics;
	VEC(struct unknown_link) unknown;
	size_t nodes, paths, healthy_links, faulty_links;
	uint64_t sent, lost;
	uint64_t time_ms, window_ms;
	double background;
	const char *const *notes;
	size_t note_count;
	struct arena arena;
};

/* For qsort(): worst first. */
int finding_compare(const void *first, const void *second);

void report_make(const struct fleet *fleet, const struct report_options *options,
		 struct report *report);
void report_free(struct report *report);
#define AUTO_REPORT CLEANUP(report_free)

/* What it is about, as text that stays the same from one report to the next. */
const char *finding_where(const struct finding *finding, struct arena *arena);
const char *level_name(enum level level);
/* EXIT_FINDINGS if any finding is a failure or a warning. */
enum exit_status report_status(const struct report *report);
