// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Links that routing goes round. A probe addressed to the far switch's uN still returns when its
 * link is dead, by a longer route, and so with a lower hop limit.
 */
#include "user/analysis/describe.h"
#include "user/analysis/forwarding/forwarding.h"

/* A reroute can catch a few probes on a path that it does not concern. */
#define MIN_DETOURED_PROBES 8
/* Round a dead link and back is four hops more. Makes of switch differ by up to three on a loop. */
#define OLD_DETOUR_HOPS 4
#define MAX_ROUNDS 4096
/* The traffic arrives, at the cost of other links' capacity. */
#define BYPASS_HARM 1e-6

/*
 * A detour that is older than the path shows only against the length of its route. The probe of the
 * host's own link, which crosses one switch, tells how many hops a switch counts for.
 */
static uint32_t usual_hops(const struct fleet *fleet, uint32_t id)
{
	const struct fleet_path *path = &fleet->paths.items[id];
	uint32_t least = path_detail(fleet, id)->least_hops, switches = path->link_weight - 1;

	if (least < switches + OLD_DETOUR_HOPS || path->port == NONE ||
	    fleet->ports.items[path->port].link == NONE)
		return least;
	for_each_path_of(user, fleet, fleet->ports.items[path->port].link) {
		uint32_t expected = path_detail(fleet, user->id)->least_hops * switches;

		if (fleet->paths.items[user->id].link_weight == WEIGHT_WHOLE && expected &&
		    least >= expected + OLD_DETOUR_HOPS)
			return expected;
	}
	return least;
}

/* At the end of its window. */
static uint32_t extra_hops(const struct fleet *fleet, uint32_t path)
{
	uint32_t hops = path_detail(fleet, path)->hops;
	uint32_t usual = hops ? usual_hops(fleet, path) : 0;

	return usual && hops > usual ? hops - usual : 0;
}

static bool took_detour(const struct fleet *fleet, uint32_t path)
{
	return (extra_hops(fleet, path) ||
		path_trouble(fleet, path)->counts.detoured >= MIN_DETOURED_PROBES) &&
	       path_is_pinned_loop(fleet, path);
}

static bool went_straight(const struct fleet *fleet, uint32_t path)
{
	return path_detail(fleet, path)->hops && !path_trouble(fleet, path)->counts.detoured &&
	       !extra_hops(fleet, path) && path_is_pinned_loop(fleet, path);
}

/*
 * A path that went straight clears its links only if its window holds the moment of a detour. That
 * of a detour which goes on is the end of its window; of one that is over, only the window is
 * known.
 */
static bool contradicts(const struct fleet *fleet, uint32_t straight, uint32_t detoured)
{
	const struct reporter *own = path_reporter(fleet, straight);
	const struct reporter *other = path_reporter(fleet, detoured);
	uint64_t moment_ms = other->time_ms;

	if (!extra_hops(fleet, detoured))
		moment_ms -= MIN(moment_ms, other->window_ms / 2);
	return own->time_ms >= moment_ms && own->time_ms <= moment_ms + own->window_ms;
}

/* No route goes round a host's own link. */
static bool may_be_bypassed(const struct fleet *fleet, uint32_t link)
{
	uint32_t detoured = NONE;

	if (part_touches_host(fleet, link))
		return false;
	for_each_path_of(user, fleet, link)
		if (took_detour(fleet, user->id) &&
		    (detoured == NONE || path_reporter(fleet, user->id)->time_ms <
						 path_reporter(fleet, detoured)->time_ms))
			detoured = user->id;
	for_each_path_of(user, fleet, link)
		if (detoured == NONE ||
		    (went_straight(fleet, user->id) && contradicts(fleet, user->id, detoured)))
			return false;
	return true;
}

/* `links` are those that all the paths cross and that nothing clears. */
static void add_bypass(struct fleet *fleet, const id_list_t *links, const id_list_t *paths)
{
	struct finding finding = { .level = LEVEL_WARN, .kind = KIND_link_bypassed };
	struct link_name *names = arena_alloc(&fleet->arena, links->count * sizeof(*names));
	const char *where = "";
	uint32_t extra = 0;

	vec_for_each(path, paths)
		extra = MAX(extra, extra_hops(fleet, *path));
	for (size_t i = 0; i < links->count; i++) {
		names[i] = part_name(fleet, links->items[i]);
		where = arena_printf(&fleet->arena, "%s%s%s - %s", where, i ? " or " : "",
				     names[i].ends[0], names[i].ends[1]);
	}
	finding.ambiguous = links->count > 1;
	if (finding.ambiguous) {
		finding.links = names;
		finding.link_count = links->count;
	} else {
		finding.link = names[0];
	}
	paths_explain(fleet, paths, &finding);
	finding.harm = BYPASS_HARM;
	if (extra)
		finding.message = arena_printf(
			&fleet->arena, "%s is bypassed: probes for it come back %u hop%s longer",
			where, extra, plural(extra));
	else
		finding.message = arena_printf(&fleet->arena,
					       "%s was bypassed by %s probes, and is in use again",
					       where, format_count(finding.counts.detoured).text);
	findings_add(&fleet->forwarding, finding);
}

void bypasses_judge(struct fleet *fleet)
{
	AUTO_VEC_FREE id_list_t suspects = {};
	AUTO_VEC_FREE id_list_t links = {};
	AUTO_VEC_FREE id_list_t taken = {};

	for (uint32_t path = 0; path < fleet->paths.count; path++)
		if (took_detour(fleet, path))
			vec_push(&suspects, path);
	for (int round = 0; round < MAX_ROUNDS &&
			    most_crossed(fleet, &suspects, PART_LINK, may_be_bypassed, &links);
	     round++) {
		paths_take_crossing(fleet, &suspects, links.items[0], &taken);
		most_crossed(fleet, &taken, PART_LINK, may_be_bypassed, &links);
		add_bypass(fleet, &links, &taken);
	}
}
