// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* One cause is one finding: folds the causes of a node's links into one where they are one. */
#include "user/analysis/locate/cause.h"

#include <string.h>

#define MIN_SWITCH_LINKS 4
#define MIN_TOGETHER 3
/* Losses within this factor of each other may have one cause. */
#define ALIKE 4
#define MIN_CLUSTER 4
/* The chance that faults which strike links at random make a cluster anywhere in the fleet. */
#define CLUSTER_CHANCE 0.002
/* A standing queue explains less loss than this. */
#define MAX_QUEUE_LOSS 0.05
#define MIN_PORTS_OF_UNKNOWN_NIC 3
/* Nodes' clocks differ a little, and an outage is dated to its second. */
#define TOGETHER_MS 2000

struct member {
	uint32_t cause;
	enum symptom symptom;
	uint64_t key;
};

struct grouping {
	const struct fleet *fleet;
	causes_t *causes;
	uint32_t *cause_of; /* by part, plus one */
	VEC(struct member) members;
	size_t failing_links, links, switches; /* in the whole fleet */
};

static bool is_failure(const struct cause *cause)
{
	return cause->shape == CAUSE_PART && symptom_is_failure(cause->symptom) &&
	       !cause->classes && !cause->transit && reading_may_be_fault(cause->reading);
}

/* The cause that blames this part alone and is still standing, or NULL. */
static struct cause *cause_of(const struct grouping *grouping, uint32_t part)
{
	uint32_t index = part == NONE ? 0 : grouping->cause_of[part];

	return index && is_failure(&grouping->causes->items[index - 1]) ?
		       &grouping->causes->items[index - 1] :
		       NULL;
}

/* A link that keeps failing is down or up as the snapshots happen to fall. */
static enum symptom lasting_symptom(const struct cause *cause)
{
	if (cause->symptom == SYMPTOM_DOWN &&
	    cause->evidence.counts.outages >= 2ULL * cause->evidence.paths)
		return SYMPTOM_OUTAGE;
	return cause->symptom;
}

static void list_members(struct grouping *grouping, uint32_t node)
{
	grouping->members.count = 0;
	for_each_link_of(link, grouping->fleet, node)
		if (cause_of(grouping, *link))
			vec_push(&grouping->members,
				 { grouping->cause_of[*link] - 1,
				   lasting_symptom(cause_of(grouping, *link)) });
}

/* Replaces the members with one cause, which has their worst symptom and their mean loss. */
static struct cause *fold(struct grouping *grouping, const struct member *members, size_t count,
			  enum cause_shape shape, uint32_t node)
{
	struct cause sum = {
		.symptom = SYMPTOM_LOSS,
		.shape = shape,
		.part = NONE,
		.node = node,
		.reading = READING_PASSING,
	};

	for (size_t i = 0; i < count; i++) {
		struct cause *cause = &grouping->causes->items[members[i].cause];
		bool down = cause->symptom == SYMPTOM_DOWN;

		sum.symptom = MIN(sum.symptom, cause->symptom);
		sum.reading = MIN(sum.reading, cause->reading);
		sum.large_loss += cause->large_loss / (double)count;
		sum.loss += (down ? 1 : cause->loss) / (double)count;
		sum.loss_low += (down ? 1 : cause->loss_low) / (double)count;
		sum.loss_high += (down ? 1 : cause->loss_high) / (double)count;
		evidence_add(&sum.evidence, &cause->evidence);
		vec_push(&sum.parts, cause->part);
		cause->shape = CAUSE_ABSORBED;
	}
	return vec_push(grouping->causes, sum);
}

/* Nearly every link of a switch is bad, if not all alike: it is the switch. */
static void group_switch(struct grouping *grouping, uint32_t node)
{
	const struct fleet *fleet = grouping->fleet;
	size_t links = fleet->node_starts[node + 1] - fleet->node_starts[node],
	       bad = grouping->members.count;
	uint32_t part = fleet->nodes.items[node].part;
	struct cause *whole = cause_of(grouping, part), *sum;
	size_t symptoms[SYMPTOMS] = {};
	double common = whole ? whole->loss : 0;

	if (links < MIN_SWITCH_LINKS ||
	    (whole ? whole->symptom != SYMPTOM_LOSS || 2 * bad < links : 10 * bad < 9 * links))
		return;
	if (whole)
		whole->shape = CAUSE_ABSORBED;
	vec_for_each(member, &grouping->members)
		symptoms[grouping->causes->items[member->cause].symptom]++;
	sum = fold(grouping, grouping->members.items, bad, CAUSE_PART, NONE);
	sum->part = part;
	if (10 * symptoms[SYMPTOM_DOWN] >= 9 * bad)
		sum->symptom = SYMPTOM_DOWN;
	else
		sum->symptom = 2 * symptoms[SYMPTOM_OUTAGE] > bad ? SYMPTOM_OUTAGE : SYMPTOM_LOSS;
	sum->loss = 1 - (1 - common) * (1 - sum->loss * (double)bad / (double)links);
	sum->loss_low = 1 - (1 - common) * (1 - sum->loss_low * (double)bad / (double)links);
	sum->loss_high = 1 - (1 - common) * (1 - sum->loss_high * (double)bad / (double)links);
}

/* A dead link and a lossy one are never one group: each must keep its own harm. */
static int by_key(const void *first, const void *second)
{
	const struct member *a = first, *b = second;

	if (a->symptom != b->symptom)
		return COMPARE(a->symptom, b->symptom);
	return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->cause, b->cause);
}

static bool fail_alike(const struct grouping *grouping, const struct member *a,
		       const struct member *b)
{
	const struct cause *one = &grouping->causes->items[a->cause];
	const struct cause *other = &grouping->causes->items[b->cause];

	return a->symptom == b->symptom && one->loss_low <= ALIKE * other->loss_high &&
	       other->loss_low <= ALIKE * one->loss_high;
}

/* Returns a bound on the chance that so many links of some switch fail for separate reasons. */
static double cluster_chance(const struct grouping *grouping, size_t links, size_t failing)
{
	double others = (double)MAX(grouping->failing_links - failing, 1);
	double each = others / (double)MAX(grouping->links - links, 1),
	       chance = (double)grouping->switches;

	for (size_t i = 0; i < failing; i++)
		chance *= each * (double)(links - i) / (double)(i + 1);
	return chance;
}

static const char *port_on(const struct fleet *fleet, uint32_t link, uint32_t node)
{
	return names_text(&fleet->port_names,
			  fleet->parts.items[link].ends[part_node(fleet, link, 0) != node]);
}

/* Returns how many of the node's ports lie from the first of the members' to the last. */
static size_t ports_spanned(const struct grouping *grouping, const struct member *members,
			    size_t count, uint32_t node)
{
	const char *first =
		port_on(grouping->fleet, grouping->causes->items[members->cause].part, node);
	const char *last = first;
	size_t spanned = 0;

	for (size_t i = 1; i < count; i++) {
		const char *name = port_on(grouping->fleet,
					   grouping->causes->items[members[i].cause].part, node);

		if (strverscmp(name, first) < 0)
			first = name;
		if (strverscmp(name, last) > 0)
			last = name;
	}
	for_each_link_of(link, grouping->fleet, node)
		spanned += strverscmp(port_on(grouping->fleet, *link, node), first) >= 0 &&
			   strverscmp(port_on(grouping->fleet, *link, node), last) <= 0;
	return spanned;
}

/* Where links fail all over the fleet, a few on scattered ports of one switch may be chance. */
static bool may_be_chance(const struct grouping *grouping, const struct member *members,
			  size_t count, uint32_t node)
{
	size_t links = grouping->fleet->node_starts[node + 1] - grouping->fleet->node_starts[node];

	return grouping->failing_links > count &&
	       cluster_chance(grouping, links, count) >= CLUSTER_CHANCE &&
	       ports_spanned(grouping, members, count, node) > 2 * count;
}

/* Links that share a node and began to fail at one time share an optic, a cable or a line card. */
static void group_together(struct grouping *grouping, uint32_t node)
{
	struct member *members = grouping->members.items;

	vec_for_each(member, &grouping->members)
		member->key = grouping->causes->items[member->cause].evidence.since_ms;
	vec_sort(&grouping->members, by_key);
	for (size_t first = 0, end; first < grouping->members.count; first = end) {
		for (end = first + 1; end < grouping->members.count &&
				      fail_alike(grouping, &members[first], &members[end]) &&
				      members[end].key <= members[first].key + TOGETHER_MS;)
			end++;
		if (members[first].key && end - first >= MIN_TOGETHER &&
		    !may_be_chance(grouping, members + first, end - first, node))
			fold(grouping, members + first, end - first, CAUSE_TOGETHER, node);
		else
			end = first + 1;
	}
}

/* The lanes of an optic age apart, and a switch's ports return one by one. */
static void group_clusters(struct grouping *grouping, uint32_t node)
{
	size_t links = grouping->fleet->node_starts[node + 1] - grouping->fleet->node_starts[node];
	struct member *members = grouping->members.items;

	vec_for_each(member, &grouping->members)
		member->key = grouping->causes->items[member->cause].evidence.since_ms;
	vec_sort(&grouping->members, by_key);
	for (size_t first = 0, end = 0; first < grouping->members.count; first = end) {
		while (end < grouping->members.count &&
		       members[end].symptom == members[first].symptom)
			end++;
		if (members[first].symptom != SYMPTOM_DOWN && end - first >= MIN_CLUSTER &&
		    cluster_chance(grouping, links, end - first) < CLUSTER_CHANCE)
			fold(grouping, members + first, end - first, CAUSE_TOGETHER, node)
				->staggered =
				!members[first].key ||
				members[end - 1].key > members[first].key + TOGETHER_MS;
	}
}

static uint32_t nic_of(const struct fleet *fleet, uint32_t link, uint32_t node)
{
	return fleet->ports.items[fleet->parts.items[link].ends[part_node(fleet, link, 0) != node]]
		.nic;
}

/* Where the adapters are not known, all of a host's ports count as one. */
static void group_nics(struct grouping *grouping, uint32_t node)
{
	struct member *members = grouping->members.items;

	vec_for_each(member, &grouping->members)
		member->key =
			nic_of(grouping->fleet, grouping->causes->items[member->cause].part, node);
	vec_sort(&grouping->members, by_key);
	for (size_t first = 0, end; first < grouping->members.count; first = end) {
		size_t ports = 0;

		for (end = first + 1; end < grouping->members.count &&
				      members[end].symptom == members[first].symptom &&
				      members[end].key == members[first].key;)
			end++;
		for_each_link_of(link, grouping->fleet, node)
			ports += nic_of(grouping->fleet, *link, node) == members[first].key;
		if (end - first == ports &&
		    ports >= (members[first].key ? 2 : MIN_PORTS_OF_UNKNOWN_NIC))
			fold(grouping, members + first, ports, CAUSE_NIC, node);
	}
}

static void group_each(struct grouping *grouping, const bool *troubled, bool switches,
		       void (*group)(struct grouping *, uint32_t))
{
	for (uint32_t node = 0; node < grouping->fleet->nodes.count; node++)
		if (troubled[node] &&
		    (grouping->fleet->nodes.items[node].part != NONE) == switches) {
			list_members(grouping, node);
			group(grouping, node);
		}
}

/* A queue that stays full delays every probe alike, so its drops show no delayed neighbours. */
static void note_standing_queue(struct cause *failure, const struct cause *other)
{
	if (failure->symptom == SYMPTOM_LOSS && other->symptom == SYMPTOM_DELAY &&
	    failure->loss < MAX_QUEUE_LOSS && !failure->evidence.counts.corrupt)
		failure->reading = READING_SOME_QUEUES;
}

void causes_group(const struct fleet *fleet, causes_t *causes)
{
	struct grouping grouping = { fleet, causes, xcalloc(fleet->parts.count, sizeof(uint32_t)) };
	AUTO_FREE bool *troubled = xcalloc(fleet->nodes.count, sizeof(*troubled));

	for (size_t i = 0; i < causes->count; i++) {
		struct cause *cause = &causes->items[i];

		if (cause->part == NONE || cause->shape != CAUSE_PART)
			continue;
		/* Causes come worst first, and a part that flaps and also loses is one finding. */
		if (cause_of(&grouping, cause->part)) {
			note_standing_queue(cause_of(&grouping, cause->part), cause);
			cause->shape = CAUSE_ABSORBED;
			continue;
		}
		grouping.cause_of[cause->part] = i + 1;
		grouping.failing_links += is_failure(cause);
		troubled[part_node(fleet, cause->part, 0)] =
			troubled[part_node(fleet, cause->part, 1)] = true;
	}
	vec_for_each(part, &fleet->parts) {
		grouping.links += part->kind == PART_LINK;
		grouping.switches += part->kind == PART_SWITCH;
	}
	group_each(&grouping, troubled, true, group_switch);
	group_each(&grouping, troubled, false, group_nics);
	group_each(&grouping, troubled, true, group_clusters);
	group_each(&grouping, troubled, true, group_together);
	free(grouping.cause_of);
	vec_free(&grouping.members);
}
