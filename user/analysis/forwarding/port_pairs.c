// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Switches that drop all between some pairs of their ports. Their mark is a path that is down
 * while each of its links carries other probes.
 */
#include "user/analysis/forwarding/forwarding.h"
#include "user/analysis/locate/heap.h"

#define MIN_DEAD_PROBES 16
#define ROUTES_NAMED 3

/* A loop's switches are its own leaf, the spine, and the leaf where it turns round. */
enum {
	NEAR_LEAF,
	SPINE,
	FAR_LEAF,
	LOOP_SWITCHES
};

struct judge {
	struct fleet *fleet;
	struct names leaf_pairs; /* that a suspect joins */
	id_list_t spines;	 /* by such a pair: the spine between them, or NONE for several */
	id_list_t unexplained;
};

/* When the path went down, within its window; or the window's end if it is not down. */
static uint64_t down_since_ms(const struct fleet *fleet, uint32_t id)
{
	const struct dead_far_leaf *far = far_leaf_of(fleet, id);
	const struct fleet_path *path = &fleet->paths.items[id];
	const struct reporter *reporter = path_reporter(fleet, id);
	uint64_t start_ms = reporter->time_ms - MIN(reporter->time_ms, reporter->window_ms);
	uint64_t since_ms = path_trouble(fleet, id)->since_ms;

	if (far)
		return MAX(far->since_ms, start_ms);
	if (path->lost < MIN_DEAD_PROBES || path->state == PATH_NEVER_ANSWERED)
		return reporter->time_ms;
	if (path->lost == path->sent)
		return start_ms;
	return path->state == PATH_DOWN && since_ms ? MAX(since_ms, start_ms) : reporter->time_ms;
}

/* Whether `healthy` worked for at least half of the dead path's window, while that was down. */
static bool worked_meanwhile(const struct fleet *fleet, uint32_t healthy, uint32_t dead)
{
	const struct fleet_path *path = &fleet->paths.items[healthy];
	const struct reporter *own = path_reporter(fleet, healthy);
	const struct reporter *other = path_reporter(fleet, dead);
	uint64_t from_ms =
		MAX(own->time_ms - MIN(own->time_ms, own->window_ms), down_since_ms(fleet, dead));

	return path->lost < path->sent / 10 && path->state <= PATH_LOSSY &&
	       !path_trouble(fleet, healthy)->counts.outages &&
	       path->dscp == fleet->paths.items[dead].dscp &&
	       MIN(own->time_ms, other->time_ms) >= from_ms + other->window_ms / 2 &&
	       path_is_pinned_loop(fleet, healthy);
}

static bool link_worked_meanwhile(const struct fleet *fleet, uint32_t link, uint32_t dead)
{
	for_each_path_of(user, fleet, link)
		if (worked_meanwhile(fleet, user->id, dead))
			return true;
	return false;
}

static bool is_dead_over_live_links(const struct fleet *fleet, uint32_t path)
{
	if (down_since_ms(fleet, path) >= path_reporter(fleet, path)->time_ms ||
	    !path_is_pinned_loop(fleet, path))
		return false;
	for_each_crossing(crossing, fleet, path)
		if (fleet->parts.items[crossing->id].kind == PART_LINK &&
		    !link_worked_meanwhile(fleet, crossing->id, path))
			return false;
	return true;
}

/* A path that turns round at the switch crosses it once, and one that goes on twice. */
static uint32_t crossings_of(const struct fleet *fleet, uint32_t path, uint32_t part)
{
	for_each_crossing(crossing, fleet, path)
		if (crossing->id == part)
			return crossing->weight;
	return 0;
}

/*
 * A switch that turns no probe round, or none of its hosts', is misconfigured, and one that passes
 * none from port to port is plainly down. Neither is a black hole.
 */
static bool fails_all_alike(const struct fleet *fleet, const id_list_t *dead, uint32_t part)
{
	uint32_t weight = crossings_of(fleet, dead->items[0], part), longest = 0;
	bool any = false;

	vec_for_each(path, dead) {
		if (crossings_of(fleet, *path, part) != weight)
			return false;
		longest = MAX(longest, fleet->paths.items[*path].link_weight);
	}
	for_each_path_of(user, fleet, part) {
		const struct fleet_path *path = &fleet->paths.items[user->id];

		if (user->weight != weight || path->link_weight > longest)
			continue;
		if (path->state != PATH_DOWN && path->lost < path->sent)
			return false;
		any = true;
	}
	return any;
}

/* Returns false unless the path is a loop through one spine. */
static bool list_loop(const struct fleet *fleet, uint32_t path, uint32_t switches[LOOP_SWITCHES])
{
	size_t count = 0;

	for_each_crossing(crossing, fleet, path)
		if (fleet->parts.items[crossing->id].kind == PART_SWITCH && count++ < LOOP_SWITCHES)
			switches[count - 1] = crossing->id;
	return count == LOOP_SWITCHES;
}

/* Returns the one spine through which the loop's two leaves are cut off; NONE for several. */
static uint32_t note_loop(struct judge *self, const uint32_t switches[LOOP_SWITCHES])
{
	uint32_t leaves[] = { MIN(switches[NEAR_LEAF], switches[FAR_LEAF]),
			      MAX(switches[NEAR_LEAF], switches[FAR_LEAF]) };
	uint32_t pair = names_add(&self->leaf_pairs, (const char *)leaves, sizeof(leaves));

	if (pair == self->spines.count)
		vec_push(&self->spines, switches[SPINE]);
	if (self->spines.items[pair] != switches[SPINE])
		self->spines.items[pair] = NONE;
	return self->spines.items[pair];
}

/* Leaves that are cut off through several spines are kept apart by a policy, not by a fault. */
static bool is_kept_apart(struct judge *self, uint32_t path)
{
	uint32_t switches[LOOP_SWITCHES];

	return list_loop(self->fleet, path, switches) && note_loop(self, switches) == NONE;
}

/* A far leaf accuses only its spine, and only if it once answered. */
static bool accuses(const struct fleet *fleet, uint32_t path, uint32_t part)
{
	const struct dead_far_leaf *far = far_leaf_of(fleet, path);
	uint32_t switches[LOOP_SWITCHES];

	return !far || (!far->never_answered && list_loop(fleet, path, switches) &&
			switches[SPINE] == part);
}

/*
 * It takes two paths, and over twice as many as a policy has cut, since snapshots do not list all
 * of those. If they all cross a second switch too, it could as well be that one.
 */
static bool is_convicted(struct judge *self, const id_list_t *dead, uint32_t part)
{
	AUTO_VEC_FREE id_list_t accusers = {};
	AUTO_VEC_FREE id_list_t switches = {};
	size_t kept_apart = 0;

	vec_for_each(path, dead)
		if (is_kept_apart(self, *path))
			kept_apart++;
		else if (accuses(self->fleet, *path, part))
			vec_push(&accusers, *path);
	most_crossed(self->fleet, &accusers, PART_SWITCH, NULL, &switches);
	return accusers.count > MAX(2 * kept_apart, 1) && switches.count == 1;
}

/* Returns a few of the paths, as in "leaf1 > spine1 > leaf4, leaf2 > spine1 > leaf7, ...". */
static const char *name_routes(struct fleet *fleet, const id_list_t *paths)
{
	const char *text = "";

	for (size_t i = 0; i < MIN(paths->count, ROUTES_NAMED); i++) {
		const char *before = i ? ", " : "";

		for_each_crossing(crossing, fleet, paths->items[i])
			if (fleet->parts.items[crossing->id].kind == PART_SWITCH)
				text = arena_printf(&fleet->arena, "%s%s%s", text,
						    TAKE(before, " > "),
						    switch_name(fleet, crossing->id));
	}
	return paths->count > ROUTES_NAMED ? arena_printf(&fleet->arena, "%s, ...", text) : text;
}

static size_t count_far_leaves(const struct fleet *fleet, const id_list_t *paths)
{
	size_t count = 0;

	vec_for_each(path, paths)
		count += far_leaf_of(fleet, *path) != NULL;
	return count;
}

static void add_hole(struct fleet *fleet, const id_list_t *dead, uint32_t part)
{
	struct finding finding = black_hole_at(fleet, part);
	size_t all = fleet->part_starts[part + 1] - fleet->part_starts[part] +
		     count_far_leaves(fleet, dead);

	paths_explain(fleet, dead, &finding);
	finding.harm = (double)dead->count / (double)all;
	finding.message = arena_printf(
		&fleet->arena,
		"%s drops everything between some pairs of its ports: %s paths through it are down, although each of their links works: %s",
		finding.node, format_count(dead->count).text, name_routes(fleet, dead));
	findings_add(&fleet->forwarding, finding);
}

/*
 * No later stage sees the far leaves, so those that convict no switch get one finding here. It has
 * a node only if they all cross one, since --nodes and `job` go by that.
 */
static void add_unexplained(struct fleet *fleet, const id_list_t *dead)
{
	struct finding finding = {
		.level = LEVEL_WARN,
		.kind = KIND_never_answered,
		.unlocated = true,
		.next_step =
			"look for an ACL or a VRF that keeps those leaves apart; otherwise one of those switches has a bad table entry"
	};
	AUTO_VEC_FREE id_list_t switches = {};

	if (!dead->count)
		return;
	if (most_crossed(fleet, dead, PART_SWITCH, NULL, &switches) == dead->count)
		finding.node = switch_name(fleet, switches.items[0]);
	vec_for_each(path, dead)
		if (!far_leaf_of(fleet, *path) || !far_leaf_of(fleet, *path)->never_answered) {
			finding.kind = KIND_path_down;
			finding.harm = 1;
		}
	paths_explain(fleet, dead, &finding);
	finding.message = arena_printf(
		&fleet->arena,
		"probes %s on %s path%s between leaves, though others cross the same links: %s",
		finding.harm ? "have stopped returning" : "do not return",
		format_count(dead->count).text, plural(dead->count), name_routes(fleet, dead));
	findings_add(&fleet->forwarding, finding);
}

/* `dead` are the suspects that cross the switch. */
static void judge_switch(struct judge *self, const id_list_t *dead, uint32_t part)
{
	if (fails_all_alike(self->fleet, dead, part))
		return;
	if (is_convicted(self, dead, part))
		add_hole(self->fleet, dead, part);
	else if (count_far_leaves(self->fleet, dead) || is_kept_apart(self, dead->items[0]))
		vec_for_each(path, dead)
			vec_push(&self->unexplained, *path);
}

/* A suspect on one of its switches. */
struct visit {
	uint32_t part, path;
};

typedef VEC(struct visit) visits_t;

static int by_part_then_path(const void *first, const void *second)
{
	const struct visit *a = first, *b = second;

	return a->part != b->part ? COMPARE(a->part, b->part) : COMPARE(a->path, b->path);
}

/* A far leaf shows a policy even if its links' other probes were of another time. */
static void add_if_suspect(struct judge *self, uint32_t path, visits_t *visits)
{
	bool suspect = is_dead_over_live_links(self->fleet, path);
	uint32_t switches[LOOP_SWITCHES];

	if ((suspect || far_leaf_of(self->fleet, path)) && list_loop(self->fleet, path, switches))
		note_loop(self, switches);
	if (!suspect)
		return;
	for_each_crossing(crossing, self->fleet, path)
		if (self->fleet->parts.items[crossing->id].kind == PART_SWITCH)
			vec_push(visits, { crossing->id, path });
}

/* Lists the suspects, not yet judged, of the switch whose visits begin at `first`. */
static void list_left(const visits_t *visits, size_t first, const bool *judged, id_list_t *left)
{
	left->count = 0;
	for (size_t i = first;
	     i < visits->count && visits->items[i].part == visits->items[first].part; i++)
		if (!judged[visits->items[i].path])
			vec_push(left, visits->items[i].path);
}

/* Each suspect is judged once, at the switch that has the most of them left. */
static void judge_suspects(struct judge *self, visits_t *visits)
{
	AUTO_FREE bool *judged = xcalloc(self->fleet->paths.count, sizeof(*judged));
	AUTO_VEC_FREE id_list_t left = {};
	AUTO_VEC_FREE heap_t heap = {};

	vec_sort(visits, by_part_then_path);
	for (size_t first = 0; first < visits->count; first += left.count) {
		list_left(visits, first, judged, &left);
		heap_push(&heap, (struct ranked){ (double)left.count, first });
	}
	while (heap.count) {
		uint32_t first = heap_pop(&heap).part;

		list_left(visits, first, judged, &left);
		if (!left.count)
			continue;
		if ((double)left.count < heap_best(&heap)) {
			heap_push(&heap, (struct ranked){ (double)left.count, first });
			continue;
		}
		vec_for_each(path, &left)
			judged[*path] = true;
		judge_switch(self, &left, visits->items[first].part);
	}
}

void port_pairs_judge(struct fleet *fleet)
{
	struct judge self = { .fleet = fleet };
	AUTO_VEC_FREE visits_t visits = {};

	far_leaves_add_paths(fleet);
	for (uint32_t path = 0; path < fleet->paths.count; path++)
		if (fleet->paths.items[path].lost)
			add_if_suspect(&self, path, &visits);
	judge_suspects(&self, &visits);
	add_unexplained(fleet, &self.unexplained);
	far_leaves_remove_paths(fleet);
	names_free(&self.leaf_pairs);
	vec_free(&self.spines);
	vec_free(&self.unexplained);
}
