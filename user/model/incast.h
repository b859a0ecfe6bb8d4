/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* An incast, as snapshots and reports carry it. Field names in JSON are sFlow-RT ai-monitor's. */
#pragma once
#include "loader/instance/instance.h"
#include "user/fabric/topology.h"
#include "user/lib/input/doc.h"
#include "user/lib/output/json.h"

/* In rising order of what they tell. */
enum incast_witness {
	WITNESS_TRIMMING,
	WITNESS_PORT,
	WITNESS_MIRROR,
	WITNESS_SFLOW,
	WITNESSES
};

struct incast_source {
	union fp_addr address;
	const char *node; /* NULL unless a topology names it */
	double bps;
	double error_bps;
};

/* A switch on a flow's way. Names are NULL where they are unknown. */
struct incast_hop {
	const char *node, *port;	   /* that it enters by */
	const char *from_node, *from_port; /* the other end of that link */
	union fp_addr agent;
	uint64_t ifindex;
	uint64_t ttl;
};

struct incast_flow {
	union fp_addr source, destination;
	uint64_t qp, source_port, destination_port;
	double bps;
	struct incast_hop *hops; /* from the source on */
	size_t hop_count;
};

/* What it points to lives in an arena. */
struct incast {
	const char *node;
	const char *port;
	union fp_addr destination;
	const char *destination_node;
	enum incast_witness witness;
	bool collision; /* of unrelated flows; the destination is then only the largest's */
	union fp_addr agent;
	uint64_t ifindex;
	uint64_t ttl; /* the least of its packets', which falls toward the destination */
	uint64_t time_ms;
	double duration_ms;
	double duration_error_ms;
	double hot_ms; /* how much of the duration was over the threshold; rates are of that time */
	double bps, error_bps;
	double other_bps; /* from sources that are not listed */
	double bystander_bps;
	double speed_bps;
	bool ongoing;
	struct incast_source *sources; /* the largest first */
	size_t source_count;
	struct incast_flow *flows; /* likewise; those to another destination are bystanders */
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

/* Fetches a record by its id. Returns false if it has been overwritten. */
bool incast_fetch(const struct instance *instance, uint64_t id, struct arena *arena,
		  struct incast *incast);
/* Appends the recorded incasts that overlap a span of the instance's clock. */
void incasts_collect(const struct instance *instance, uint64_t from_ns, uint64_t to_ns,
		     struct arena *arena, incasts_t *incasts);
/* Gives a flow that sFlow has seen its hops. */
void incast_trace(const struct fp_maps *maps, struct incast_flow *flow, struct arena *arena);
/* NULL where neither the topology nor the switch has told. */
const char *agent_node_name(const struct fp_maps *maps, const union fp_addr *agent,
			    struct arena *arena);
const char *agent_port_name(const struct fp_maps *maps, const union fp_addr *agent,
			    uint32_t ifindex, struct arena *arena);

struct incast incast_copy(const struct incast *incast, struct arena *arena);
/* Names whatever has no name yet. */
void incast_name(struct incast *incast, const struct topology *topology);
/* Tells each how often its port has had the like, and how far apart. */
void incasts_count_recurrence(incasts_t *incasts);
/* Of those that are one incast seen in several places, keeps the one that tells most. */
void incasts_merge(incasts_t *incasts, struct arena *arena);
/* Those going on first, then the longest. */
void incasts_sort(incasts_t *incasts);

static inline bool flow_is_bystander(const struct incast *incast, const struct incast_flow *flow)
{
	return !incast->collision && (flow->destination.words[0] != incast->destination.words[0] ||
				      flow->destination.words[1] != incast->destination.words[1]);
}

const char *witness_name(enum incast_witness witness);
/* As keys of an object that is open. */
void incast_write_fields(const struct incast *incast, struct json *json);
/* As the lists "incasts" and "collisions". */
void incasts_write(const incasts_t *incasts, struct json *json);
int incast_read(const struct doc *doc, struct arena *arena, struct incast *incast);

/* "leaf4:swp3", or what is known instead; NULL if nothing is. */
const char *incast_place_text(const struct incast *incast, struct arena *arena);
/* "3 sources: 10.0.0.3 (h3) 32 Mbit/s, ..." */
const char *incast_sources_text(const struct incast *incast, struct arena *arena);
/* "95% of 100 Mbit/s" */
const char *incast_load_text(const struct incast *incast, struct arena *arena);
/* " by leaf1:swp3 > spine1:swp1", or nothing if no switch saw the flow. */
const char *incast_hops_text(const struct incast_flow *flow, struct arena *arena);
#define INCAST_SYMPTOMS 6
/* What came with it, such as marks and drops, a line each. Returns how many. */
size_t incast_symptoms(const struct incast *incast, struct arena *arena,
		       const char *lines[INCAST_SYMPTOMS]);
void incasts_print(const incasts_t *incasts);
