// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/describe.h"
#include "user/analysis/wording.h"

#define FAILING_LOSS 0.05
#define LINKS_NAMED 4
/* Above this tier, a link's ends stay in the order in which a route first gave them. */
#define TIERS_ORDERED 2

struct link_name part_name(const struct fleet *fleet, uint32_t id)
{
	const struct part *part = &fleet->parts.items[id];
	const struct names *names =
		part->kind == PART_LINK ? &fleet->port_names : &fleet->node_names;
	const struct fleet_node *nodes = fleet->nodes.items;
	bool swap = MIN(nodes[part_node(fleet, id, 0)].tier, TIERS_ORDERED) >
		    MIN(nodes[part_node(fleet, id, 1)].tier, TIERS_ORDERED);

	return (struct link_name){ { names_text(names, part->ends[swap]),
				     names_text(names, part->ends[!swap]) } };
}

const char *cause_from(const struct fleet *fleet, const struct cause *cause)
{
	return cause->from_end && cause->shape == CAUSE_PART ?
		       names_text(&fleet->port_names,
				  fleet->parts.items[cause->part].ends[cause->from_end - 1]) :
		       NULL;
}

static const char *parts_text(const struct fleet *fleet, const struct cause *cause,
			      const char *joiner, struct arena *arena)
{
	const char *text = part_text(fleet, cause->parts.items[0], arena);

	for (size_t i = 1; i < MIN(cause->parts.count, LINKS_NAMED); i++)
		text = arena_printf(arena, "%s%s%s", text, joiner,
				    part_text(fleet, cause->parts.items[i], arena));
	return cause->parts.count > LINKS_NAMED ? arena_printf(arena, "%s%s...", text, joiner) :
						  text;
}

static const char *link_down_text(const struct fleet *fleet, const struct cause *cause)
{
	const struct part *link = &fleet->parts.items[cause->part];

	for (int end = 0; end < 2; end++) {
		if (fleet->ports.items[link->ends[end]].no_carrier)
			return "has no carrier";
		if (fleet->nodes.items[part_node(fleet, cause->part, end)].part == NONE &&
		    fleet->nodes.items[part_node(fleet, cause->part, end)].reporter == NONE)
			return "is down, or its host no longer reflects";
	}
	for (int end = 0; end < 2 && !part_touches_host(fleet, cause->part); end++) {
		uint32_t node = part_node(fleet, cause->part, end);

		if (fleet->node_starts[node + 1] - fleet->node_starts[node] == 1)
			return "is down, or the switch beyond it, which no other probe here reaches";
	}
	return "is down";
}

static void describe_part(const struct fleet *fleet, const struct cause *cause,
			  struct finding *finding, struct arena *arena)
{
	enum part_kind kind = fleet->parts.items[cause->part].kind;
	struct wording wording = wording_refined(fleet, cause);
	const char *down = kind == PART_LINK ? link_down_text(fleet, cause) : "forwards nothing";

	finding->kind = wording.kind;
	finding->next_step = wording.next_step;
	finding->action = wording.action;
	finding->message = arena_printf(arena, "%s %s", part_text(fleet, cause->part, arena),
					symptom_text(fleet, cause, down, arena));
	if (kind == PART_LINK)
		finding->link = part_name(fleet, cause->part);
	else
		finding->node = part_name(fleet, cause->part).ends[0];
	finding->from = cause_from(fleet, cause);
	finding->unlocated = kind == PART_SEGMENT;
	if (kind == PART_SEGMENT && fleet->parts.items[cause->part].seen & SEEN_BUNDLE)
		finding->beyond = part_name(fleet, cause->part).ends[1];
}

static void describe_several(const struct fleet *fleet, const struct cause *cause,
			     struct finding *finding, struct arena *arena)
{
	const char *symptom = symptom_text(fleet, cause, "is down", arena);
	const char *links =
		parts_text(fleet, cause, cause->shape == CAUSE_AMBIGUOUS ? " or " : ", ", arena);

	finding->link_count = cause->parts.count;
	finding->links = arena_alloc(arena, finding->link_count * sizeof(*finding->links));
	for (size_t i = 0; i < finding->link_count; i++)
		finding->links[i] = part_name(fleet, cause->parts.items[i]);

	if (cause->shape == CAUSE_AMBIGUOUS) {
		finding->ambiguous = true;
		finding->kind =
			cause->symptom == SYMPTOM_NEVER ? KIND_never_answered : KIND_ambiguous;
		finding->message =
			arena_printf(arena, "%s %s; the probes cannot tell which", links, symptom);
	} else if (cause->shape == CAUSE_NIC) {
		finding->kind = KIND_nic_failing;
		finding->message =
			arena_printf(arena, "a NIC of %s %s, on all %zu of its ports: %s",
				     finding->node, symptom, finding->link_count, links);
	} else {
		finding->kind = KIND_links_failing_together;
		finding->message = arena_printf(
			arena, "%zu links of %s began to fail together, and the group %s: %s",
			finding->link_count, finding->node, symptom, links);
	}
}

static void describe_segments(const struct fleet *fleet, const struct cause *cause,
			      struct finding *finding, struct arena *arena)
{
	struct wording wording = wording_refined(fleet, cause);

	finding->kind = wording.kind;
	finding->next_step = wording.next_step;
	finding->action = wording.action;
	finding->unlocated = true;
	finding->message = arena_printf(
		arena, "an unidentified hop between %s and %zu other nodes %s", finding->node,
		cause->parts.count, symptom_text(fleet, cause, "forwards nothing", arena));
}

static void describe_paths(const struct cause *cause, struct finding *finding, struct arena *arena)
{
	bool never = cause->symptom == SYMPTOM_NEVER;

	finding->level = cause->unsettled ? LEVEL_INFO : LEVEL_WARN;
	finding->kind = never ? KIND_never_answered : KIND_path_down;
	finding->message = arena_printf(
		arena,
		"probes that turn round at %s %s on %u path%s, though others cross the same links",
		finding->node, never ? "do not return" : "have stopped returning",
		cause->evidence.paths, plural(cause->evidence.paths));
	finding->next_step =
		cause->unsettled ?
			"take the snapshots again; something changed while these were taken" :
			"check the plan's SIDs, and that the switch may send a packet back out of the port it came in on";
}

static double harm_of(const struct cause *cause)
{
	const struct probe_counts *counts = &cause->evidence.counts;

	if (cause->shape == CAUSE_PATHS || !symptom_is_failure(cause->symptom))
		return 0;
	if (cause->symptom != SYMPTOM_OUTAGE)
		return cause->symptom == SYMPTOM_DOWN ? 1 : cause->loss;
	return (double)(counts->lost + counts->no_carrier) /
	       (double)(counts->sent + counts->no_carrier + 1);
}

struct finding describe_cause(const struct fleet *fleet, const struct cause *cause,
			      struct arena *arena)
{
	const struct evidence *seen = &cause->evidence;
	struct finding finding = {
		.level = cause->symptom == SYMPTOM_DOWN || cause_is_flapping(cause) ||
					 cause->loss >= FAILING_LOSS ?
				 LEVEL_FAIL :
				 LEVEL_WARN,
		.node = cause->node == NONE ? NULL : names_text(&fleet->node_names, cause->node),
		.has_loss = cause->symptom == SYMPTOM_LOSS,
		.loss = cause->loss,
		.loss_low = cause->loss_low,
		.loss_high = cause->loss_high,
		.extra_rtt_ns = cause->extra_ns,
		.harm = harm_of(cause),
		/* The number of paths' worth of probes that it costs. */
		.severity =
			seen->paths * (cause->symptom <= SYMPTOM_NEVER ?
					       1 :
					       (double)(seen->counts.lost + seen->counts.corrupt) /
						       (double)MAX(seen->counts.sent, 1)),
		.since_ms = symptom_is_failure(cause->symptom) ? seen->since_ms : 0,
		.classes = cause->classes,
		.counts = seen->counts,
		.paths = seen->paths,
		.reporters = seen->reporters,
	};

	if (cause->shape == CAUSE_PART)
		describe_part(fleet, cause, &finding, arena);
	else if (cause->shape == CAUSE_SEGMENTS)
		describe_segments(fleet, cause, &finding, arena);
	else if (cause->shape == CAUSE_PATHS)
		describe_paths(cause, &finding, arena);
	else
		describe_several(fleet, cause, &finding, arena);
	return finding;
}
