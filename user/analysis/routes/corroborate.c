// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A lossy link hits only some of the paths whose route is unknown, and what a fit leaves over of
 * that can settle on a link that they all cross, such as a host's, or on their leaf. Such a part
 * stays named only if paths on known routes bear it out. The same holds for what is left over of a
 * worse fault.
 */
#include "user/analysis/routes/routes.h"

/* They must lose this share of what they should. */
#define LEAST_SHARE (1.0 / 3)
/* With less than this share of the part's probes, they could take too long to lose any. */
#define LEAST_SHARE_OF_PROBES 0.05
/* A finding is dropped altogether only if they should have lost this many. */
#define LEAST_EXPECTED_TO_DROP 5
/* So few losses may be strays from another fault, and confirm nothing. */
#define STRAY_LOSSES 2

struct corroborator {
	const struct fleet *fleet;
	struct arena *arena;
	/* These are by part. */
	bool *faulty;
	bool *congested;
	uint64_t *shared_losses; /* all zeros between calls of likeliest_other_link() */
};

/* Why a path can, or cannot, speak for a part. */
enum path_group {
	PATHS_OWN,
	PATHS_ON_UNKNOWN_ROUTES,
	PATHS_BESIDE_FAULTS,
	PATH_GROUPS,
};

struct part_losses {
	uint64_t lost[PATH_GROUPS];
	double own_crossings, all_crossings, all_lost;
};

static enum path_group group_of(const struct corroborator *self, uint32_t path, uint32_t part)
{
	if (crosses_unknown_segment(self->fleet, path))
		return PATHS_ON_UNKNOWN_ROUTES;
	for_each_crossing(crossing, self->fleet, path)
		if ((self->faulty[crossing->id] || self->congested[crossing->id]) &&
		    part_base(self->fleet, crossing->id) != part)
			return PATHS_BESIDE_FAULTS;
	return PATHS_OWN;
}

/* Another fault can only add to a path's losses, so one with too few speaks against the part. */
static bool loses_too_little(const struct fleet_path *path, double expected)
{
	return expected > STRAY_LOSSES && (double)path->lost < LEAST_SHARE * expected;
}

/* Paths across `suspect`, a link or NONE, count as beside a fault. */
static struct part_losses split_losses(const struct corroborator *self, uint32_t part, double loss,
				       uint32_t suspect)
{
	struct part_losses losses = {};

	for_each_path_of(user, self->fleet, part) {
		const struct fleet_path *path = &self->fleet->paths.items[user->id];
		double crossings = (double)path->sent * user->weight / WEIGHT_WHOLE;
		enum path_group group = group_of(self, user->id, part);

		if (!path_is_evidence(path))
			continue;
		if (group == PATHS_OWN && path_crosses(self->fleet, user->id, suspect))
			group = PATHS_BESIDE_FAULTS;
		if (group == PATHS_BESIDE_FAULTS && loses_too_little(path, loss * crossings))
			group = PATHS_OWN;
		if (group == PATHS_OWN)
			losses.own_crossings += crossings;
		losses.lost[group] += path->lost;
		losses.all_crossings += crossings;
		losses.all_lost += (double)path->lost;
	}
	return losses;
}

/*
 * Returns the link between switches that most of the part's own losses crossed, or NONE. In the
 * first moments of its fault, too few of that link's losses are on confirmed routes to name it.
 */
static uint32_t likeliest_other_link(const struct corroborator *self, uint32_t part)
{
	const struct fleet *fleet = self->fleet;
	uint64_t *shared = self->shared_losses;
	uint32_t likeliest = NONE;

	for_each_path_of(user, fleet, part) {
		const struct fleet_path *path = &fleet->paths.items[user->id];

		if (!path->lost || !path_is_evidence(path) ||
		    group_of(self, user->id, part) != PATHS_OWN)
			continue;
		for_each_crossing(other, fleet, user->id) {
			if (other->id == part || fleet->parts.items[other->id].kind != PART_LINK ||
			    part_touches_host(fleet, other->id))
				continue;
			shared[other->id] += path->lost;
			if (likeliest == NONE || shared[other->id] > shared[likeliest])
				likeliest = other->id;
		}
	}
	for_each_path_of(user, fleet, part)
		for_each_crossing(other, fleet, user->id)
			shared[other->id] = 0;
	return likeliest;
}

/* A young fault's loss is measured since it began, but the paths' counts are the whole window's. */
static double expected_on_own_paths(const struct part_losses *losses, double loss)
{
	return losses->own_crossings * MIN(loss, losses->all_lost / MAX(losses->all_crossings, 1));
}

static bool own_paths_confirm(const struct part_losses *losses, double loss)
{
	return losses->lost[PATHS_OWN] > STRAY_LOSSES &&
	       (double)losses->lost[PATHS_OWN] >= LEAST_SHARE * expected_on_own_paths(losses, loss);
}

static bool rests_on_unknown_routes(const struct corroborator *self, uint32_t part, double loss,
				    const struct part_losses *all)
{
	bool should_lose = expected_on_own_paths(all, loss) >= 1;
	struct part_losses rest;

	/* A link between switches was traced on each of its paths, so it needs less proof. */
	if (!part_is_switch(self->fleet, part) && !part_touches_host(self->fleet, part))
		return should_lose && !own_paths_confirm(all, loss);
	if (!should_lose && all->own_crossings < LEAST_SHARE_OF_PROBES * all->all_crossings)
		return false;
	rest = split_losses(self, part, loss, likeliest_other_link(self, part));
	return !own_paths_confirm(&rest, loss);
}

static bool rests_on_other_faults(const struct part_losses *losses, double loss)
{
	return losses->lost[PATHS_BESIDE_FAULTS] && losses->lost[PATHS_OWN] <= STRAY_LOSSES &&
	       expected_on_own_paths(losses, loss) >= LEAST_EXPECTED_TO_DROP;
}

static struct finding unlocated_instead(const struct finding *finding, struct arena *arena)
{
	const char *near = finding->link.ends[0] ? finding->link.ends[1] : finding->node;
	const char *node = arena_text(arena, near, strcspn(near, ":"));
	bool congested = finding->kind == KIND_link_congested;

	return finding_with_defaults((struct finding){
		.level = MAX(finding->level, LEVEL_WARN),
		.kind = congested ? KIND_link_congested : KIND_path_lossy,
		.node = node,
		.unlocated = true,
		.message = arena_printf(
			arena, "paths through %s lose probes on routes that are not known%s", node,
			congested ? ", and queue at those times" : ""),
		.action = congested ? finding->action : ACTION_DEFAULT,
		.next_step = congested ? finding->next_step : NULL,
		.since_ms = finding->since_ms,
		.counts = finding->counts,
		.paths = finding->paths,
		.reporters = finding->reporters,
	});
}

uint32_t finding_part(const struct fleet *fleet, const struct finding *finding)
{
	uint32_t node;

	if (finding->link.ends[0])
		return fleet_find_link(fleet, finding->link.ends[0], finding->link.ends[1]);
	if (!finding->node || finding->unlocated || finding->link_count)
		return NONE;
	node = fleet_find_node(fleet, finding->node);
	return node == NONE ? NONE : fleet->nodes.items[node].part;
}

/* Returns whether the finding is to be kept, perhaps as another. */
static bool corroborate(const struct corroborator *self, struct finding *finding)
{
	uint32_t part = finding_part(self->fleet, finding);
	struct part_losses losses;

	if (part == NONE || !finding->has_loss || finding->counts.corrupt || finding->classes)
		return true;
	losses = split_losses(self, part, finding->loss, NONE);
	if (losses.lost[PATHS_ON_UNKNOWN_ROUTES]) {
		if (!rests_on_unknown_routes(self, part, finding->loss, &losses))
			return true;
		self->faulty[part] = self->congested[part] = false;
		*finding = unlocated_instead(finding, self->arena);
		return true;
	}
	if (!rests_on_other_faults(&losses, finding->loss))
		return true;
	self->faulty[part] = self->congested[part] = false;
	return false;
}

void findings_corroborate(const struct fleet *fleet, bool *faulty, struct arena *arena,
			  findings_t *findings)
{
	struct corroborator self = { .fleet = fleet, .arena = arena, .faulty = faulty };
	size_t kept = 0;

	if (!fleet->routes.count)
		return;
	self.congested = xcalloc(fleet->parts.count, sizeof(*self.congested));
	self.shared_losses = xcalloc(fleet->parts.count, sizeof(*self.shared_losses));
	vec_for_each(finding, findings)
		if (finding->kind == KIND_link_congested && finding->link.ends[0] &&
		    finding_part(fleet, finding) != NONE)
			self.congested[finding_part(fleet, finding)] = true;
	vec_for_each(finding, findings)
		if (corroborate(&self, finding))
			findings->items[kept++] = *finding;
	findings->count = kept;
	free(self.congested);
	free(self.shared_losses);
}
