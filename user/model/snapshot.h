/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One node's results over a window: what nodes exchange, and all that the analysis looks at. */
#pragma once

#include "user/collect/coverage.h"
#include "user/fabric/route.h"
#include "user/lib/moment.h"
#include "user/lib/names.h"
#include "user/model/infiniband.h"
#include "user/model/lldp.h"
#include "user/model/nic.h"

#define SNAPSHOT_FORMAT "fabprobe-snapshot"
#define SNAPSHOT_VERSION 1
#define SNAPSHOT_MAX_ROUTE 64
/* Far beyond any real count, and small enough that sums over a fleet cannot overflow. */
#define SNAPSHOT_MAX_PROBES (1ULL << 40)
/* For a floor that says anything. */
#define MIN_RTT_SAMPLES 8
#define DEFAULT_WINDOW_NS (10 * FP_NS_PER_S)

/* At the end of the window. */
enum path_state {
	PATH_UNSTATED,
	PATH_UP,
	PATH_LOSSY,
	PATH_DOWN,
	PATH_NEVER_ANSWERED,
	PATH_STATES,
};

/* X(name, meaning), for the structure, its JSON and its metrics. */
#define PROBE_COUNTS(X)                                                          \
	X(sent, "Probes whose fate is known.")                                   \
	X(lost, "Probes that did not return in time.")                           \
	X(large_sent, "Probes of the largest size whose fate is known.")         \
	X(large_lost, "Probes of the largest size that did not return in time.") \
	X(outage_lost, "Probes lost in runs too long for chance.")               \
	X(outages, "Such runs, and losses of carrier.")                          \
	X(no_carrier, "Probes not sent for want of carrier.")                    \
	X(corrupt, "Probes that returned with their payload changed.")           \
	X(lost_back, "Probes lost on the way back from a reflector.")            \
	X(duplicated, "Probes that returned more than once.")                    \
	X(reordered, "Probes that were overtaken by a later one.")

struct probe_counts {
#define X(name, meaning) uint64_t name;
	PROBE_COUNTS(X)
#undef X
};

void counts_add(struct probe_counts *sum, const struct probe_counts *more);

/* Cuts each count down to the one that it is a part of. */
void counts_make_consistent(struct probe_counts *counts);
/* Large probes are lost out of all proportion: bit errors, or an MTU that is too small. */
bool loss_grows_with_size(const struct probe_counts *counts);
/* Takes up to `*owed` losses back. */
void counts_excuse(struct probe_counts *counts, uint64_t *owed);

/* Since the path was first probed. These only rise, so the excused losses are still in them. */
struct path_totals {
	struct probe_counts counts;
	uint64_t excused;
};

struct path_rtt {
	uint64_t samples;
	uint64_t floor_ns; /* the median of each time bucket's least */
	uint64_t max_ns;
	uint64_t p50_ns; /* these two since the path was first probed */
	uint64_t p99_ns;
	bool nic_clock; /* the NIC timed every return */
};

static inline const char *rtt_clock_name(const struct path_rtt *rtt)
{
	return rtt->nic_clock ? "nic" : "software";
}

/* A time bucket in which a path lost probes, or they took much longer than usual. */
struct episode {
	uint64_t time_ms, len_ms;
	uint64_t lost;
	uint64_t rtt_max_ns;
};

struct snapshot_path {
	const char **route; /* NULL where the way is unknown */
	size_t route_len;
	const char *via; /* the switch that it turns at, within the unknown part */
	size_t turn;	 /* where in the route a reflector's reply starts; 0 if there is none */
	bool directed;	 /* the reflector's numbers tell which way probes were lost */
	bool has_dscp;
	uint8_t dscp;
	const char *destination; /* the outer address as sent */
	struct probe_counts counts;
	struct path_rtt rtt;
	enum path_state state;
	uint64_t since_ms;	  /* when its trouble began; 0 if unknown */
	struct episode *episodes; /* none if it is down */
	size_t episode_count;
	/* For metrics; a snapshot's JSON has neither. */
	struct path_totals totals;
	uint32_t slot;
};

struct snapshot_port {
	const char *name; /* "node:port" */
	const char *nic;
	bool no_carrier;
	struct neighbour neighbour;
};

/* Probing is not working, for a reason on the node itself. */
struct snapshot_stall {
	const char *port; /* "node:port", or NULL for all */
	const char *message;
	const char *cure;
};

struct snapshot {
	const char *node;
	uint64_t time_ms; /* the window's end */
	uint64_t window_ms;
	VEC(struct snapshot_path) paths;
	VEC(struct snapshot_port) ports;
	VEC(struct snapshot_stall) stalls;
	incasts_t incasts;
	struct sights sights;
	nics_t nics;
	ib_ports_t ib_ports;
	struct arena arena;
};

/* Empties it, keeping its memory. */
void snapshot_reset(struct snapshot *snapshot);
void snapshot_free(struct snapshot *snapshot);
#define AUTO_SNAPSHOT CLEANUP(snapshot_free)

const char *path_state_name(enum path_state state);
/* "h1:eth1 > leaf1 > spine1": the port it leaves by, and the nodes up to where it turns. */
const char *route_text(const char *const *route, size_t route_len, size_t turn, const char *via,
		       struct arena *arena);

/* Zero means not given: the last DEFAULT_WINDOW_NS, and every incast on record. */
struct period {
	uint64_t window_ns;
	uint64_t since_ms;
	uint64_t until_ms;
};

void snapshot_write(const struct snapshot *snapshot, FILE *out);
/* As keys of an object that is open. */
void snapshot_write_fields(const struct snapshot *snapshot, struct json *json);
/* As the list "stalls" of an object that is open. */
void snapshot_write_stalls(const struct snapshot *snapshot, struct json *json);
/* The snapshot points into the document. */
int snapshot_parse(const struct doc *doc, struct snapshot *snapshot);
