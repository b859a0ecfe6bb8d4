/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The scenarios, and the helpers that they place impairments with. */
#pragma once

#include "selftests/sim/fabric.h"
#include "selftests/support/random.h"

/* Every host has been probing for this long before a fault begins, and before its window does. */
#define ONSET_NS (500 * MS)
#define WARM_UP_NS SECONDS
/* With the default window, the first snapshot is taken then. */
#define FIRST_SNAPSHOT_NS (WARM_UP_NS + 10 * SECONDS)

enum size {
	SIZE_FULL,
	SIZE_MEDIUM,
	SIZE_SMALL,
	SIZE_TINY,
};

/* What judge.py holds the reports to. */
enum criterion {
	CRITERION_HEALTHY,
	CRITERION_NAMED,
	CRITERION_BLACK_HOLE,
	CRITERION_HALF_OFF,
	CRITERION_FAINT,
};

struct scenario {
	const char *name;
	const char *description;
	void (*set_up)(struct fabric *fabric);
	enum criterion criterion;
	bool ecmp;	      /* the fabric has no SIDs */
	enum size largest;    /* that it is run at */
	uint32_t window_s;    /* 0: the default of 10 */
	uint32_t rounds;      /* of snapshots, a window apart; 0 is 1 */
	uint32_t spread_s;    /* over which the hosts take a round of snapshots; 0 is 1 */
	const char *min_loss; /* for `report`; NULL: its default */
};

#define SCENARIO(criterion_, name_, set_up_, description_, ...)                  \
	{                                                                        \
		.criterion = (criterion_), .name = (name_), .set_up = (set_up_), \
		.description = (description_), __VA_ARGS__                       \
	}

/* Each ends with an entry that has no name. */
extern const struct scenario healthy_scenarios[], fault_scenarios[];

enum tier {
	TIER_ANY,
	TIER_HOST_LINKS,
	TIER_UPLINKS,
};

/* The port of a link that is on the leaf. */
uint32_t leaf_end(const struct fabric *fabric, uint32_t link);

/* The first link from `link` on that is in the tier, or NONE. */
uint32_t next_link_in(const struct fabric *fabric, uint32_t link, enum tier tier);

#define for_each_link_in(link, fabric, tier)                              \
	for (uint32_t link = next_link_in(fabric, 0, tier); link != NONE; \
	     link = next_link_in(fabric, link + 1, tier))

/* How many of something a fabric gets, of which 2,048 links get `at_full_size`; at least 1. */
uint32_t scaled(const struct fabric *fabric, uint32_t at_full_size);
double random_between(double low, double high);
/* Evenly over the orders of magnitude. */
double random_magnitude(double low, double high);
uint64_t random_time(uint64_t from_ns, uint64_t until_ns);

/* These pick a part that no cause has yet, and that touches no node that one has. */
uint32_t pick_link(const struct fabric *fabric, enum tier tier);
uint32_t pick_node(const struct fabric *fabric, enum role role);

/* Begins a cause that is no fault of hardware. `kinds` is NULL unless it must be reported. */
struct cause *add_condition(struct fabric *fabric, const char *what, const char *kinds);
/* These begin a fault of hardware, which must be named as one of `kinds`. */
struct cause *add_link_fault(struct fabric *fabric, uint32_t link, const char *kinds);
struct cause *add_switch_fault(struct fabric *fabric, uint32_t node, const char *kinds);
/* A link that steadily loses so much out and back: as often as not, all in one direction. */
void add_lossy_link(struct fabric *fabric, uint32_t link, double loss, uint64_t from_ns);
/* The host takes no snapshot and reflects nothing from then on. */
void switch_host_off(struct fabric *fabric, uint32_t host, uint64_t from_ns);

/* Conditions that several scenarios share. */
void add_ordinary_life(struct fabric *fabric);
void add_passing_queues(struct fabric *fabric);
void add_rare_overflows(struct fabric *fabric);
void add_congested_uplinks(struct fabric *fabric);
