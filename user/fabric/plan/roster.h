/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The planner's working state: who can probe, and what each has been given. */
#pragma once

#include "user/fabric/plan/path.h"
#include "user/fabric/plan/planner.h"

/* Where the topology ends at the leaves, there are taken to be at least so many spines. */
#define ASSUMED_SPINES 4

/* One host port's turn at one path, or at several that differ only in their entropy. */
struct duty {
	struct outbound outbound; /* for a routed probe, only the host port */
	uint32_t peer;		  /* the host port that a routed probe goes to, or NONE */
	uint16_t variants;
	uint16_t period;
	bool standby;
	uint8_t far_leaf_share; /* from 1, among the probers of its uplink; 0 if it has none */
	uint32_t next;		/* of the same host port, older */
	uint32_t next_caller;	/* with the same reflector */
};

struct prober {
	uint32_t port;
	uint32_t node;
	uint32_t rank; /* among its host's ports on this leaf */
};

struct switch_state {
	uint32_t first_prober,
		prober_count; /* neighbours in the list are different hosts where possible */
	uint32_t turn;	      /* counts the choices made here, to spread them */
	uint32_t depth;	      /* in links from the nearest leaf with probers, plus one */
};

struct uplink {
	uint32_t loop_exits[2]; /* the spine's ports by which its standby loops go on */
	uint8_t loop_count;
	uint8_t probers; /* that share its far leaves */
};

struct planner {
	const struct topology *topology;
	VEC(struct prober) probers;
	struct switch_state *switches; /* by node */
	VEC(struct duty) duties;
	uint32_t *first_duty, *first_caller; /* by port */
	const char **gaps, **doubts;	     /* by link */
	struct uplink *uplinks;		     /* by link */
	VEC(union fp_addr) blocks;
	VEC(struct plan_prefix) prefixes;
	struct planned_sweep sweep;
	uint64_t id;
};

static inline const struct prober *prober_at(const struct planner *planner, uint32_t leaf,
					     size_t index)
{
	const struct switch_state *state = &planner->switches[leaf];

	return &planner->probers.items[state->first_prober + index % state->prober_count];
}

static inline bool leaf_is_plain(const struct planner *planner, uint32_t leaf)
{
	return port_is_plain(planner->topology, prober_at(planner, leaf, 0)->port);
}

/* Returns NULL, or why the duty cannot be done. */
const char *duty_path(const struct topology *topology, const struct duty *duty,
		      struct plan_path *path);
const char *roster_assign(struct planner *planner, struct duty duty);
/*
 * The longest period, a power of two, at which so many paths still send one probe an
 * interval for each link.
 */
uint16_t shared_period(size_t paths, size_t links);

uint32_t leaf_uplink_count(const struct topology *topology, uint32_t leaf);
/* Plans depend on it, so it must be the same in every release. */
uint64_t hash_text(const char *text);

/* Outbound links that end with that of `port`, from the next host in turn. */
struct outbound next_outbound(struct planner *planner, uint32_t port);

/* The stages, in planner.c's order. */
void plan_switch_links(struct planner *planner);
void plan_through_spines(struct planner *planner);
void plan_standby(struct planner *planner);
void plan_far_leaves(struct planner *planner);
void plan_routed(struct planner *planner);
/* The last steps of plan_routed(). */
void plan_sweep(struct planner *planner);
void plan_prefixes(struct planner *planner);
