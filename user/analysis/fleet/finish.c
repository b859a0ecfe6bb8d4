// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Once every snapshot is in, decides which of them describe the same moment,
 * and builds the indexes.
 */
#include <string.h>

#include "user/analysis/forwarding/forwarding.h"
#include "user/analysis/routes/routes.h"
#include "user/analysis/wiring.h"

/* Gathering from tens of thousands of nodes takes a while, but not this long. */
#define STALE_MS (5 * 60 * 1000ULL)
#define NAMES_SHOWN 3

/* Snapshots that are doubtful for the same reason share one note. */
struct doubted {
	size_t count;
	const char *names;
};

static void doubt(struct fleet *fleet, struct doubted *doubted, const struct reporter *reporter)
{
	const char *name = names_text(&fleet->node_names, reporter->node);

	if (!doubted->count++)
		doubted->names = name;
	else if (doubted->count <= NAMES_SHOWN + 1)
		doubted->names = arena_printf(&fleet->arena, "%s, %s", doubted->names,
					      doubted->count > NAMES_SHOWN ? "..." : name);
}

static void note_doubt(struct fleet *fleet, const struct doubted *doubted, const char *what)
{
	if (doubted->count)
		fleet_note(fleet, "%s snapshot%s (%s): %s", format_count(doubted->count).text,
			   plural(doubted->count), doubted->names, what);
}

/* The median of a field of the reporters in use; of two, the greater. */
static uint64_t usual(const struct fleet *fleet, size_t field)
{
	AUTO_VEC(uint64_t) values = {};

	vec_for_each(reporter, &fleet->reporters)
		if (reporter->standing == STANDING_USED)
			vec_push(&values, *(const uint64_t *)((const char *)reporter + field));
	vec_sort(&values, compare_u64);
	return values.count ? values.items[values.count / 2] : 0;
}

static int by_node_and_newest(const void *first, const void *second)
{
	const struct reporter *a = *(const void *const *)first, *b = *(const void *const *)second;

	if (a->node != b->node)
		return COMPARE(a->node, b->node);
	return a->time_ms != b->time_ms ? COMPARE(b->time_ms, a->time_ms) : COMPARE(a, b);
}

/*
 * Takes each node's earlier snapshots back in, but for those that a later one mostly repeats.
 * Returns when the first window began.
 */
static uint64_t admit_earlier(struct fleet *fleet)
{
	AUTO_VEC(struct reporter *) order = {};
	const struct reporter *kept = NULL;
	uint64_t start_ms = UINT64_MAX;

	vec_for_each(reporter, &fleet->reporters)
		vec_push(&order, reporter);
	vec_sort(&order, by_node_and_newest);
	vec_for_each(each, &order) {
		struct reporter *reporter = *each;

		if (kept && kept->node == reporter->node) {
			if (kept->time_ms - reporter->time_ms <=
			    MIN(kept->window_ms, reporter->window_ms) / 2)
				continue;
			reporter->standing = STANDING_EARLIER;
		}
		kept = reporter;
		start_ms = MIN(start_ms,
			       reporter->time_ms - MIN(reporter->window_ms, reporter->time_ms));
	}
	return start_ms;
}

/* Loss is a ratio of counts, so neither a skewed clock nor another window distorts it. */
static void judge_reporters(struct fleet *fleet)
{
	uint64_t time_ms = fleet->time_ms = usual(fleet, offsetof(struct reporter, time_ms));
	uint64_t window_ms = fleet->window_ms = usual(fleet, offsetof(struct reporter, window_ms));
	uint64_t start_ms = fleet->period ? admit_earlier(fleet) : 0;
	struct doubted repeated = {}, stale = {}, skewed = {}, odd_window = {};

	if (fleet->period)
		fleet->window_ms = time_ms - MIN(start_ms, time_ms);
	vec_for_each(reporter, &fleet->reporters) {
		if (reporter->standing == STANDING_SUPERSEDED) {
			doubt(fleet, &repeated, reporter);
			continue;
		}
		if (fleet->timeless || fleet->period)
			continue;
		if (reporter->time_ms + MAX(STALE_MS, window_ms) < time_ms) {
			reporter->standing = STANDING_STALE;
			doubt(fleet, &stale, reporter);
			continue;
		}
		if (MAX(reporter->time_ms, time_ms) - MIN(reporter->time_ms, time_ms) >
		    FLEET_SKEW_MS)
			doubt(fleet, &skewed, reporter);
		if (MAX(reporter->window_ms, window_ms) >
		    3 * MIN(reporter->window_ms, window_ms) / 2 + 1000)
			doubt(fleet, &odd_window, reporter);
	}
	note_doubt(fleet, &repeated,
		   fleet->period ? "mostly repeated by a later one; left out" :
				   "duplicate; only each node's latest is used");
	note_doubt(fleet, &stale, "stale, over 5 minutes older than most; left out");
	note_doubt(fleet, &skewed,
		   "over 30 s from the time of most, by a skewed clock or a slow collection; used");
	note_doubt(fleet, &odd_window,
		   "of a different window than most; used, each by its own counts");

	vec_for_each(path, &fleet->paths) {
		enum standing standing = fleet->reporters.items[path->reporter].standing;
		bool used = standing == STANDING_USED || standing == STANDING_EARLIER;

		path->trusted &= used;
		used &= path->role != ROLE_LEG;
		fleet->used_paths += used;
		fleet->sent += used ? path->sent : 0;
		fleet->lost += used ? path->lost : 0;
	}
}

/* Turns counts into the ends of their ranges; filling each range backwards leaves its start. */
static void accumulate(uint32_t *starts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		starts[i + 1] += starts[i];
}

void fleet_index_paths(struct fleet *fleet)
{
	fleet->part_starts = xcalloc(fleet->parts.count + 1, sizeof(uint32_t));
	fleet->users = xcalloc(fleet->crossings.count, sizeof(*fleet->users));
	vec_for_each(crossing, &fleet->crossings)
		fleet->part_starts[crossing->id]++;
	accumulate(fleet->part_starts, fleet->parts.count);
	for (uint32_t path = fleet->paths.count; path--;)
		for_each_crossing(crossing, fleet, path)
			fleet->users[--fleet->part_starts[crossing->id]] =
				(struct crossing){ path, crossing->weight };
}

/* A link from a node to itself is listed once. */
static int distinct_ends(const struct fleet *fleet, uint32_t part)
{
	if (fleet->parts.items[part].kind != PART_LINK)
		return 0;
	return part_node(fleet, part, 0) == part_node(fleet, part, 1) ? 1 : 2;
}

static void index_links(struct fleet *fleet)
{
	fleet->node_starts = xcalloc(fleet->nodes.count + 1, sizeof(uint32_t));
	fleet->node_links = xcalloc(2 * fleet->parts.count, sizeof(uint32_t));
	for (uint32_t part = 0; part < fleet->parts.count; part++)
		for (int end = distinct_ends(fleet, part); end--;)
			fleet->node_starts[part_node(fleet, part, end)]++;
	accumulate(fleet->node_starts, fleet->nodes.count);
	for (uint32_t part = fleet->parts.count; part--;)
		for (int end = distinct_ends(fleet, part); end--;)
			fleet->node_links[--fleet->node_starts[part_node(fleet, part, end)]] = part;
}

/*
 * A port that cannot probe may not reflect either, and its peers must not blame
 * the fabric for that.
 */
static void distrust_callers(struct fleet *fleet)
{
	vec_for_each(entry, &fleet->stalls) {
		const char *name = entry->stall.port;
		uint32_t port = name ? names_find(&fleet->port_names, name, strlen(name)) : NONE;

		if (port == NONE || fleet->ports.items[port].link == NONE ||
		    fleet->reporters.items[entry->reporter].standing != STANDING_USED)
			continue;
		for_each_path_of(user, fleet, fleet->ports.items[port].link)
			fleet->paths.items[user->id].trusted = false;
	}
}

void fleet_finish(struct fleet *fleet)
{
	judge_reporters(fleet);
	fleet_add_subcomponents(fleet);
	fleet_index_paths(fleet);
	index_links(fleet);
	fleet_find_tiers(fleet);
	distrust_callers(fleet);
	routes_judge(fleet);
	wiring_judge(fleet);
	bypasses_judge(fleet);
	port_pairs_judge(fleet);
	flow_holes_judge(fleet);
}
