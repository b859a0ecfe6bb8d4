/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One probed path's results over a window. */
#pragma once

#include "user/fabric/route.h"
#include "user/model/trace.h"

#define SNAPSHOT_MAX_ROUTE 64
/* Far beyond any real count, and small enough that sums over a fleet cannot overflow. */
#define SNAPSHOT_MAX_PROBES (1ULL << 40)
/* An RTT floor from fewer samples than this is not used. */
#define MIN_RTT_SAMPLES 8

/* The path's state at the end of the window. */
enum path_state {
	PATH_UNSTATED,
	PATH_UP,
	PATH_LOSSY,
	PATH_DOWN,
	PATH_NEVER_ANSWERED,
	PATH_STATES,
};

/* X(name, help) gives each count its member, its JSON key and its metric. */
#define REQUIRED_PROBE_COUNTS(X)               \
	X(sent, "Probes whose fate is known.") \
	X(lost, "Probes that did not return in time.")
#define OPTIONAL_PROBE_COUNTS(X)                                                 \
	X(large_sent, "Probes of the largest size whose fate is known.")         \
	X(large_lost, "Probes of the largest size that did not return in time.") \
	X(outage_lost, "Probes lost in runs too long for chance.")               \
	X(outages, "Runs of losses too long for chance, and losses of carrier.") \
	X(no_carrier, "Probes not sent because the port had no carrier.")        \
	X(corrupt, "Probes that returned with their payload changed.")           \
	X(lost_back, "Probes lost on the way back from a reflector.")            \
	X(duplicated, "Probes that returned more than once.")                    \
	X(reordered, "Probes that were overtaken by a later one.")
/* These tell kinds of loss apart. Follow-up probes are in none of the other counts. */
#define LOSS_PROBE_COUNTS(X)                                                                       \
	X(loss_events, "Separate occasions of loss: a burst or an outage is one.")                 \
	X(delayed_events, "Loss events next to a probe that came back delayed.")                   \
	X(delayed, "Probes that came back delayed, from the first delayed event on.")              \
	X(dead_variants, "Flows that lost all their probes while the path's other flows did not.") \
	X(detoured, "Probes that crossed more routers than the path's fewest.")                    \
	X(followup_sent, "Follow-up probes whose fate is known.")                                  \
	X(followup_lost, "Follow-up probes that did not return in time.")                          \
	X(followup_large_sent, "Follow-up probes of the largest size whose fate is known.")        \
	X(followup_large_lost, "Follow-up probes of the largest size that were lost.")             \
	X(followup_events, "Separate occasions of loss among follow-up probes.")
#define PROBE_COUNTS(X) REQUIRED_PROBE_COUNTS(X) OPTIONAL_PROBE_COUNTS(X) LOSS_PROBE_COUNTS(X)

struct probe_counts {
#define X(name, help) uint64_t name;
	PROBE_COUNTS(X)
#undef X
	/* The kernel keeps no total of these two, so they have no metric. */
	uint64_t variants; /* flows tested; 0 on a path that keeps one flow */
	/* Lost while the host's receive queue overran; not in `sent` or `lost`. */
	uint64_t host_lost;
};

void counts_add(struct probe_counts *sum, const struct probe_counts *more);
/* Cuts each count down to the count that it is a part of. */
void counts_make_consistent(struct probe_counts *counts);
/* Whether large probes are lost out of all proportion, as bit errors or a small MTU cause. */
bool loss_grows_with_size(const struct probe_counts *counts);
/* Takes back up to `*owed` losses, and lowers `*owed` by as many. */
void counts_excuse(struct probe_counts *counts, uint64_t *owed);

/* Counts since the path was first probed. They only rise, so they include the excused losses. */
struct path_totals {
	struct probe_counts counts;
	uint64_t excused;
};

struct path_rtt {
	uint64_t samples;
	uint64_t floor_ns; /* the median of the time buckets' minima */
	uint64_t max_ns;
	uint64_t p50_ns; /* both percentiles count from when the path was first probed */
	uint64_t p99_ns;
	bool nic_clock; /* the NIC timestamped every return */
};

/* "nic" or "software". */
const char *rtt_clock_name(const struct path_rtt *rtt);

/* A time bucket in which a path lost probes, or they took much longer than usual. */
struct episode {
	uint64_t time_ms, len_ms;
	uint64_t lost;
	uint64_t rtt_max_ns;
};

/* One of the latest occasions on which a path lost probes. */
struct loss_event {
	uint64_t time_ms; /* when the first of them was sent */
	uint64_t lost;
	bool delayed; /* a probe next to one of them came back delayed */
};

struct snapshot_path {
	const char **route; /* NULL stands for an unknown segment */
	size_t route_len;
	const char *via; /* the switch where the probe turns round, within the unknown segment */
	size_t turn;	 /* where in the route a reflector's reply starts; 0 if there is none */
	bool directed;	 /* the reflector's sequence numbers tell the direction of each loss */
	bool has_dscp;
	uint8_t dscp;
	const char *destination; /* the outer address as sent */
	struct probe_counts counts;
	struct path_rtt rtt;
	enum path_state state;
	uint64_t since_ms;	  /* when the path's trouble began; 0 if unknown */
	struct episode *episodes; /* a path that is down has none */
	size_t episode_count;
	struct loss_event *recent_losses; /* the newest first */
	size_t recent_loss_count;
	uint8_t hops;		 /* routers crossed at the end of the window; 0 if unknown */
	uint8_t least_hops;	 /* the fewest since the path was first probed */
	struct path_trace trace; /* fills in the route's unknown segments */
	bool earlier;		 /* the analysis sets this on an entry of `earlier_paths` */

	/* Only metrics carry the rest. */
	struct path_totals totals;
	uint64_t excused;  /* over the window, until it has been taken off `counts` */
	bool kept_carrier; /* `no_carrier` comes from reconfiguring the port, not from the link */
	uint32_t slot;
};

extern const struct schema path_schema;

/* 20 us is a megabyte of queue at 400G, and more than an idle path varies by. */
static inline bool rtt_shows_queue(uint64_t rtt_ns, uint64_t floor_ns)
{
	return rtt_ns > 2 * floor_ns + 20 * FP_NS_PER_US;
}

/* Takes `excused`, and a false want of carrier, off counts that were made from totals. */
void path_apply_excuses(struct snapshot_path *path);
/* NULL for PATH_UNSTATED. */
const char *path_state_name(enum path_state state);
/* "h1:eth1 > leaf1 > spine1": the source port, and the nodes up to where the probe turns round. */
const char *route_text(const char *const *route, size_t route_len, size_t turn, const char *via,
		       struct arena *arena);
