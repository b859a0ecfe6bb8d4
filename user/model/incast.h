/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* An incast, as snapshots and reports carry it. Field names in JSON are sFlow-RT ai-monitor's. */
#pragma once
#include "maps/address.h"
#include "user/lib/input/doc.h"
#include "user/lib/names.h"
#include "user/lib/output/json.h"
#include "user/lib/vec.h"
#include "user/model/sample_source.h"

struct incast_source {
	union fp_addr address;
	const char *node; /* NULL unless a topology names it */
	uint64_t vni;	  /* 0 outside VXLAN */
	double bps;
	double error_bps;
};

/* A switch that a flow crosses. Names are NULL where they are unknown. */
struct incast_hop {
	const char *node, *port;	   /* the port that the flow enters by */
	const char *from_node, *from_port; /* the other end of that link */
	union fp_addr agent;
	uint64_t ifindex;
	uint64_t ttl;
};

struct incast_flow {
	union fp_addr source, destination;
	uint64_t qp, source_port, destination_port, vni;
	const char *job; /* set only in a report, where the owner of `qp` is known */
	double bps;
	struct incast_hop *hops; /* from the source on */
	size_t hop_count;
};

/* An incast, or a collision. All that it points to lives in an arena. */
struct incast {
	uint64_t id; /* in its collector's log; snapshots do not carry it */
	const char *node;
	const char *port;
	union fp_addr destination;
	const char *destination_node;
	enum sample_source seen_by;
	bool collision; /* unrelated flows fill the port; `destination` is the largest one's */
	union fp_addr agent;
	uint64_t ifindex;
	uint64_t ttl; /* the least among its packets; it falls toward the destination */
	uint64_t time_ms;
	double duration_ms;
	double duration_error_ms;
	double hot_ms; /* how much of the duration was over the threshold; rates are of that time */
	double bps, error_bps;
	double other_bps; /* from sources that are not listed */
	double bystander_bps;
	double not_roce_bps;
	double speed_bps;
	bool speed_assumed; /* neither the topology nor the switch gave it */
	/* Load and times are from the port's counters, and only shares from samples. */
	bool by_counters;
	double arrived; /* if so, the share of the samples that arrived */
	bool ongoing;
	struct incast_source *sources; /* the largest first */
	size_t source_count;
	/* The largest first; those to another destination are bystanders. */
	struct incast_flow *flows;
	size_t flow_count;
	uint64_t pairs_in_all, flows_in_all;
	/* Each of these is 0 where it is not known. */
	double marked; /* the share of the bytes */
	double cnps_per_second;
	uint64_t drops, discards, queue_bytes, delay_ns;
	uint64_t queue; /* plus one */
	uint64_t occurrences;
	double period_ms;
	uint64_t probes_lost, probe_rtt_ns, probe_floor_ns;
	const char *also_seen;
};

typedef VEC(struct incast) incasts_t;

/* Whether the flow only shares the congested port, on its way to another destination. */
static inline bool flow_is_bystander(const struct incast *incast, const struct incast_flow *flow)
{
	return !incast->collision && !addr_equal(&flow->destination, &incast->destination);
}

/* Adds the jobs whose flows make up the incast, the one with the largest flow first. */
void incast_list_jobs(const struct incast *incast, struct names *jobs);

/* Returns a deep copy, allocated in `arena`. */
struct incast incast_copy(const struct incast *incast, struct arena *arena);

/* "leaf4:swp3", with the agent's address or the ifIndex in place of a name that is NULL. */
const char *switch_port_text(const char *node, const char *port, const union fp_addr *agent,
			     uint64_t ifindex, struct arena *arena);
/* The congested port, as switch_port_text() writes it; NULL if nothing identifies it. */
const char *incast_place_text(const struct incast *incast, struct arena *arena);

/* Writes the incast's keys into a JSON object that is open. */
void incast_write_fields(const struct incast *incast, struct json *json);
/* Writes the lists "incasts" and "collisions". */
void incasts_write(const incasts_t *incasts, struct json *json);
/* Reads what incast_write_fields() wrote. Its lists are allocated in `arena`. */
int incast_read(const struct doc *doc, struct arena *arena, struct incast *incast);
