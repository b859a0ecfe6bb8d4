/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Many nodes' snapshots as one graph: paths, the parts of the fabric that they cross, and for
 * each part the paths that cross it. It is built from routes alone, and uses a topology only to
 * name the switches that answered traces.
 */
#pragma once

#include "user/analysis/routes/resolve.h"
#include "user/fabric/topology.h"
#include "user/model/finding.h"

/* Numbers of paths, parts or nodes. */
typedef VEC(uint32_t) id_list_t;

enum part_kind {
	PART_LINK,
	PART_SWITCH,
	PART_SEGMENT, /* a segment between two nodes whose route is unknown, as under ECMP */
	/* The sub-components of those three (see subcomponent.c). */
	PART_DIRECTION,	   /* one direction of a link */
	PART_TRANSIT,	   /* a switch, for traffic between two other switches */
	PART_CLASS,	   /* a link or a switch, for one DSCP */
	PART_PATH_SEGMENT, /* an unknown segment, as one path crosses it */
};

/* How a path crosses a link, and a switch. */
enum marks {
	MARK_FORWARD = 1,
	MARK_BACKWARD = 2,
	MARK_EDGE = 1,
	MARK_TRANSIT = 2,
	MARK_BOTH = 3,
};

#define SEEN(marks) (1U << (marks))
/* The unknown segment is a group of parallel links. */
#define SEEN_BUNDLE (1U << 4)

struct part {
	/*
	 * A link's two ports, a segment's two nodes, or a switch's node twice. A sub-component has
	 * its parent part, and then its direction, DSCP or number.
	 */
	uint32_t ends[2];
	uint16_t kind; /* enum part_kind */
	uint16_t seen;
};

#define FLEET_MAX_PARTS (1U << 26)
/* A snapshot this far from the others was taken by a wrong clock, or gathered slowly. */
#define FLEET_SKEW_MS (30 * 1000ULL)
#define FLEET_MAX_PATHS 60000000
/* Episodes past this many are ignored, and their loss cannot be matched with congestion. */
#define FLEET_MAX_EPISODES (1U << 22)

/* A link's loss is that of both its directions, so one crossing is half of it. */
#define WEIGHT_WHOLE 2
#define WEIGHT_MAX 15

/* In a path's list `id` is a part, and in a part's list it is a path. */
struct crossing {
	uint32_t id : 26;
	uint32_t weight : 4;
	uint32_t marks : 2;
};

typedef VEC(struct crossing) crossings_t;

#define NO_DSCP 0xff

/*
 * Where a reflector tells in which direction probes were lost, the path is ROLE_SPLIT. Its two legs
 * follow it as paths of their own, and carry its losses.
 */
enum path_role {
	ROLE_WHOLE,
	ROLE_SPLIT,
	ROLE_LEG,
};

/* What every stage reads of every path, in half a cache line. */
struct fleet_path {
	uint64_t sent, lost;
	uint32_t detail; /* an index into `details`, whose first entry is empty */
	uint32_t reporter;
	uint32_t port;	     /* the source port, or NONE */
	uint8_t state;	     /* enum path_state */
	uint8_t link_weight; /* of all its links together */
	uint8_t dscp;
	uint8_t role : 2; /* enum path_role */
	bool trusted : 1; /* false if its snapshot is stalled, stale or superseded */
};

/* The optional fields that a healthy path has too. */
struct path_detail {
	uint32_t trouble; /* an index into `troubles`, whose first entry is empty */
	uint32_t large_sent, variants, delayed;
	uint32_t rtt_floor_ns; /* 0: too few samples */
	uint32_t rtt_p50_ns, rtt_p99_ns;
	uint32_t first_episode : 26, episode_count : 6;
	uint16_t hops, least_hops;
};

#define PATH_MAX_EPISODES 63

/* The optional fields that are zero on a healthy path. path_counts() gives all of the counts. */
struct path_trouble {
	struct probe_counts counts;
	uint64_t since_ms;
	/* A traced path's entry may cover only part of the window. 0 sets no bound. */
	uint64_t from_ms, until_ms;
	uint64_t rtt_samples;		   /* only of a path that has lost probes */
	uint32_t first_event, event_count; /* in `loss_events` */
};

struct fleet_port {
	uint32_t node;
	uint32_t link;	   /* the first link that it was seen in, or NONE */
	uint32_t nic : 31; /* a number in `nics` plus one; 0 if unknown */
	uint32_t no_carrier : 1;
};

struct fleet_node {
	uint32_t part;	   /* its part if it is a switch, or NONE */
	uint32_t reporter; /* its latest snapshot, or NONE */
	uint32_t plane;	   /* one of the switches that it reaches without crossing a host */
	uint8_t tier;	   /* links from the nearest host: 0 for a host, 1 for a leaf */
};

enum standing {
	STANDING_USED,
	STANDING_SUPERSEDED,
	STANDING_STALE,
	/* Within the period but not the node's latest: its paths and incasts count. */
	STANDING_EARLIER,
};

/* One snapshot. */
struct reporter {
	uint32_t node;
	enum standing standing;
	uint64_t time_ms;
	uint64_t window_ms;
	uint64_t attached_ms; /* 0 if unknown */
	uint32_t plan;	      /* a number in `plans` plus one; 0 if unknown */
};

/* A path to a reflector, and what tracing has shown of it. */
struct fleet_route {
	uint64_t confirmed_ms; /* 0 unless its route is known */
	uint32_t path;
	uint32_t peer, near_leaf, far_leaf; /* nodes; the leaves may be NONE */
	enum trace_state state;
	enum leaf_sign far_leaf_sign;
	bool last; /* the path was on it at the end of the window */
	bool has_unidentified_hop;
};

struct fleet_sampling {
	struct sampling_coverage sampling;
	uint32_t reporter;
};

struct fleet_stall {
	struct snapshot_stall stall;
	uint32_t reporter;
};

struct fleet_far_leaf {
	struct dead_far_leaf dead;
	uint32_t reporter;
};

struct fleet_incast {
	struct incast incast;
	uint32_t reporter;
};

struct fleet_nic {
	struct nic nic;
	uint32_t reporter;
};

struct fleet_link_end {
	struct link_end end;
	uint32_t reporter; /* NONE if it is from no node's snapshot */
};

/* A host port whose neighbour is known. */
struct fleet_wire {
	const char *port, *declared;
	struct neighbour neighbour;
	uint32_t reporter;
	bool turns_round; /* its probe of its own link returns */
	bool never_answered;
	bool miscabled;
};

/*
 * The evidence besides paths. X(type, member) gives the fleet a vector, and has it call
 * fleet_add_<member>() to copy what the analysis needs from each snapshot.
 */
#define FLEET_SOURCES(X)                          \
	X(struct fleet_stall, stalls)             \
	X(struct fleet_far_leaf, dead_far_leaves) \
	X(struct queue_pair_owner, owners)        \
	X(struct fleet_nic, paused_nics)          \
	X(struct fleet_incast, incasts)           \
	X(struct fleet_sampling, sampling)        \
	X(struct fleet_nic, congested_nics)       \
	X(struct fleet_link_end, link_ends)       \
	X(struct ib_port, ib_ports)

struct fleet {
	struct names node_names;
	struct names port_names;
	struct names pairs; /* parts that no port's `link` holds, by kind and ends */
	struct names nics;
	struct names plans;
	/* Names the switches that answered traces. Set it, if there is one, before fleet_add(). */
	const struct topology *topology;
	VEC(struct fleet_route) routes;
	VEC(uint32_t) pair_parts;
	VEC(struct fleet_node) nodes;
	VEC(struct fleet_port) ports;
	VEC(struct part) parts;
	VEC(struct reporter) reporters;
	VEC(struct fleet_path) paths;
	VEC(struct path_detail) details;
	VEC(struct path_trouble) troubles;
	VEC(struct loss_event) loss_events;
	VEC(struct fleet_wire) wires;
	VEC(struct episode) episodes;
#define X(type, member) VEC(type) member;
	FLEET_SOURCES(X)
#undef X
	/* Path i crosses crossings[path_starts[i] .. path_starts[i + 1]). */
	crossings_t crossings;
	VEC(uint32_t) path_starts;
	/* fleet_finish() makes these indexes: each part's paths, and each node's links. */
	struct crossing *users;
	uint32_t *part_starts;
	uint32_t *node_links;
	uint32_t *node_starts;
	uint32_t *subcomponent_starts; /* NULL if no part has sub-components */
	uint64_t classes;	       /* a bit for each DSCP that is probed */
	bool timeless;		       /* its snapshots need not be of one moment */
	bool period;		       /* every snapshot of a node counts, not only its latest */

	/* Totals of the snapshots in use. */
	size_t used_paths;
	uint64_t sent, lost;
	/* The median time and window of the snapshots. */
	uint64_t time_ms;
	uint64_t window_ms;
	findings_t forwarding; /* black holes and detours, whose paths are not trusted */
	VEC(const char *) notes;
	struct arena arena;
};

int fleet_add(struct fleet *fleet, const struct snapshot *snapshot);
#define X(type, member)                                                               \
	void fleet_add_##member(struct fleet *fleet, const struct snapshot *snapshot, \
				uint32_t reporter);
FLEET_SOURCES(X)
#undef X
/*
 * Steps of fleet_add(). They store the optional fields of a path or of a leg, and return the index.
 */
uint32_t fleet_add_detail(struct fleet *fleet, const struct snapshot_path *path);
uint32_t fleet_add_leg_detail(struct fleet *fleet, const struct snapshot_path *path,
			      const struct fleet_path *leg);
/* Decides which snapshots to believe, with a note on each kind of doubt, and builds the indexes. */
void fleet_finish(struct fleet *fleet);
/* Steps of fleet_finish(); the last makes `users`. */
void fleet_find_tiers(struct fleet *fleet);
void fleet_add_subcomponents(struct fleet *fleet);
void fleet_index_paths(struct fleet *fleet);
void fleet_free(struct fleet *fleet);
#define AUTO_FLEET CLEANUP(fleet_free)

#define fleet_note(fleet, ...) \
	((void)vec_push(&(fleet)->notes, arena_printf(&(fleet)->arena, __VA_ARGS__)))

#define for_each_crossing(step, fleet, path)                                                   \
	for (const struct crossing *                                                           \
		     step = (fleet)->crossings.items + (fleet)->path_starts.items[path],       \
		    *step##_end =                                                              \
			    (fleet)->crossings.items + (fleet)->path_starts.items[(path) + 1]; \
	     step < step##_end; step++)

#define for_each_path_of(user, fleet, part)                                          \
	for (const struct crossing *                                                 \
		     user = (fleet)->users + (fleet)->part_starts[part],             \
		    *user##_end = (fleet)->users + (fleet)->part_starts[(part) + 1]; \
	     user < user##_end; user++)

#define for_each_episode(each, fleet, path)                                                     \
	for (const struct episode *                                                             \
		     each = path_episodes(fleet, path),                                         \
		    *each##_end = each ? each + path_detail(fleet, path)->episode_count : NULL; \
	     each != each##_end; each++)

#define for_each_link_of(link, fleet, node)                                           \
	for (const uint32_t *link = (fleet)->node_links + (fleet)->node_starts[node]; \
	     link < (fleet)->node_links + (fleet)->node_starts[(node) + 1]; link++)

/* A reflected path's legs repeat its probes. */
static inline bool path_is_evidence(const struct fleet_path *path)
{
	return path->trusted && path->role != ROLE_LEG;
}

static inline bool path_crosses(const struct fleet *fleet, uint32_t path, uint32_t part)
{
	for_each_crossing(crossing, fleet, path)
		if (crossing->id == part)
			return true;
	return false;
}

static inline bool crosses_unknown_segment(const struct fleet *fleet, uint32_t path)
{
	for_each_crossing(crossing, fleet, path)
		if (fleet->parts.items[crossing->id].kind == PART_SEGMENT)
			return true;
	return false;
}

#define for_each_subcomponent(sub, fleet, part)                                                    \
	for (uint32_t sub = (fleet)->subcomponent_starts ? (fleet)->subcomponent_starts[part] : 0; \
	     sub && sub < (fleet)->subcomponent_starts[(part) + 1]; sub++)

/* Returns a sub-component's parent, or else the part itself. */
static inline uint32_t part_base(const struct fleet *fleet, uint32_t part)
{
	return fleet->parts.items[part].kind >= PART_DIRECTION ? fleet->parts.items[part].ends[0] :
								 part;
}

/* A switch's sub-components count too. */
static inline bool part_is_switch(const struct fleet *fleet, uint32_t part)
{
	return fleet->parts.items[part_base(fleet, part)].kind == PART_SWITCH;
}

/* The node at one end of any part. */
static inline uint32_t part_node(const struct fleet *fleet, uint32_t part, int end)
{
	const struct part *found = &fleet->parts.items[part_base(fleet, part)];

	return found->kind == PART_LINK ? fleet->ports.items[found->ends[end]].node :
					  found->ends[end];
}

/* Returns the node at the other end of a link from `node`. */
static inline uint32_t link_far_node(const struct fleet *fleet, uint32_t link, uint32_t node)
{
	return part_node(fleet, link, part_node(fleet, link, 0) == node);
}

static inline bool part_touches_host(const struct fleet *fleet, uint32_t part)
{
	return fleet->nodes.items[part_node(fleet, part, 0)].part == NONE ||
	       fleet->nodes.items[part_node(fleet, part, 1)].part == NONE;
}

static inline const struct path_detail *path_detail(const struct fleet *fleet, uint32_t path)
{
	return &fleet->details.items[fleet->paths.items[path].detail];
}

static inline const struct path_trouble *path_trouble(const struct fleet *fleet, uint32_t path)
{
	return &fleet->troubles.items[path_detail(fleet, path)->trouble];
}

/* Returns the first of the path's episodes, or NULL if it has none. */
static inline const struct episode *path_episodes(const struct fleet *fleet, uint32_t path)
{
	const struct path_detail *detail = path_detail(fleet, path);

	return detail->episode_count ? &fleet->episodes.items[detail->first_episode] : NULL;
}

static inline const struct reporter *path_reporter(const struct fleet *fleet, uint32_t path)
{
	return &fleet->reporters.items[fleet->paths.items[path].reporter];
}

struct probe_counts path_counts(const struct fleet *fleet, uint32_t path);

/* The link between two named ports, or NONE. */
uint32_t fleet_find_link(const struct fleet *fleet, const char *one, const char *other);
