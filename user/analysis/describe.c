// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/describe.h"
#include "user/analysis/wording.h"

/* A host that wakes from a deep sleep takes less than this, which harms no RDMA traffic. */
#define SLOW_HOST_NS 1e6
#define LINKS_NAMED 4
#define NEXT_STEP_COUNTERS \
	"compare its ports' queue drops with their FCS and FEC errors before you drain it"
#define NEXT_STEP_HAIRPIN \
	"check the plan's SIDs, and that the switch may send a packet back out of the port it came in on"
#define NEXT_STEP_AGAIN "take the snapshots again; something changed while these were taken"
#define NEXT_STEP_FLOWS \
	"look for what treats flows differently: an ACL, a policer, or one member of a bond"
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

	if (fleet->ports.items[link->ends[0]].no_carrier ||
	    fleet->ports.items[link->ends[1]].no_carrier)
		return "has no carrier";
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

static void list_links(const struct fleet *fleet, const struct cause *cause,
		       struct finding *finding, struct arena *arena)
{
	finding->link_count = cause->parts.count;
	finding->links = arena_alloc(arena, finding->link_count * sizeof(*finding->links));
	for (size_t i = 0; i < finding->link_count; i++)
		finding->links[i] = part_name(fleet, cause->parts.items[i]);
}

static void describe_several(const struct fleet *fleet, const struct cause *cause,
			     struct finding *finding, struct arena *arena)
{
	const char *symptom = symptom_text(fleet, cause, "is down", arena);
	const char *links =
		parts_text(fleet, cause, cause->shape == CAUSE_AMBIGUOUS ? " or " : ", ", arena);

	list_links(fleet, cause, finding, arena);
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
			arena, "%zu links of %s %s, and the group %s: %s", finding->link_count,
			finding->node, cause->staggered ? "fail alike" : "began to fail together",
			symptom, links);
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

/* For trouble of some paths that no part explains. */
static const struct {
	enum finding_kind kind;
	const char *verb;
	const char *next_step;
	const char *others; /* what the other paths do, if only a share of the probes is hit */
} paths_wordings[SYMPTOMS] = {
	[SYMPTOM_DOWN] = { KIND_path_down, "have stopped returning", NEXT_STEP_HAIRPIN },
	[SYMPTOM_NEVER] = { KIND_never_answered, "do not return", NEXT_STEP_HAIRPIN },
	[SYMPTOM_OUTAGE] = { KIND_path_down, "stopped returning for a while", NEXT_STEP_AGAIN },
	[SYMPTOM_LOSS] = { KIND_path_lossy, "lose", NEXT_STEP_FLOWS, "some of which lose nothing" },
	[SYMPTOM_DUPLICATION] = { KIND_path_duplicating, "duplicate", NEXT_STEP_FLOWS,
				  "far more than others on the same links" },
	[SYMPTOM_REORDERING] = { KIND_path_reordering, "reorder", NEXT_STEP_FLOWS,
				 "far more than others on the same links" },
};

static void describe_paths(const struct cause *cause, struct finding *finding, struct arena *arena)
{
	const struct evidence *seen = &cause->evidence;
	const typeof(*paths_wordings) *wording = &paths_wordings[cause->symptom];
	const char *what = wording->verb, *why = "though others cross the same links";

	if (wording->others) {
		double share = symptom_count(cause->symptom, &seen->counts) /
			       (double)MAX(seen->counts.sent, 1);

		what = arena_printf(arena, "%s %s", what, format_percent(share).text);
		why = arena_printf(arena, "%s, so no link or switch fits", wording->others);
	}
	finding->level = cause->unsettled ? LEVEL_INFO : LEVEL_WARN;
	finding->kind = wording->kind;
	finding->unlocated = true;
	finding->message = arena_printf(arena, "probes that turn round at %s %s on %u path%s, %s",
					finding->node, what, seen->paths, plural(seen->paths), why);
	finding->next_step = cause->unsettled ? NEXT_STEP_AGAIN : wording->next_step;
}

static void describe_host(const struct fleet *fleet, const struct cause *cause,
			  struct finding *finding, struct arena *arena)
{
	if (cause->symptom == SYMPTOM_LOSS) {
		finding->kind = KIND_host_lossy;
		finding->message =
			arena_printf(arena, "%s %s, alike on all %zu of its ports", finding->node,
				     symptom_text(fleet, cause, NULL, arena), cause->parts.count);
		return;
	}
	finding->kind = KIND_host_slow;
	finding->level = cause->extra_ns < SLOW_HOST_NS ? LEVEL_INFO : LEVEL_WARN;
	finding->message = arena_printf(arena, "%s %s, on every port", finding->node,
					symptom_text(fleet, cause, NULL, arena));
}

static void describe_slow_tier(const struct fleet *fleet, const struct cause *cause,
			       struct finding *finding, struct arena *arena)
{
	list_links(fleet, cause, finding, arena);
	finding->kind = KIND_tier_slow;
	finding->tier = "slow links";
	finding->message = arena_printf(
		arena, "%s links add about %s more to the round trip than their peers: %s",
		format_count(cause->parts.count).text,
		format_duration((uint64_t)cause->extra_ns).text,
		parts_text(fleet, cause, ", ", arena));
}

/* What a finding says, and advises, where the evidence is short of proving a fault. */
static const struct {
	const char *doubt;
	const char *next_step;
} readings[] = {
	[READING_ONE_PATH] = { "; only one path shows it, in the latest snapshot",
			       "take the snapshots again, and drain it if it is still down" },
	[READING_ONLY_CALLERS] = { "; only probes from elsewhere show it, so its hosts may have stopped reflecting",
				   "run `fabprobe report` on a host there, before you drain it" },
	[READING_RIVALLED] = { "; few paths show it, and they could have lost on other links",
			       "take snapshots of a longer --window, or compare its ports' FCS and FEC errors, before you drain it" },
	[READING_COUNTS_ONLY] = { "; counts alone cannot tell this from congestion",
				  NEXT_STEP_COUNTERS },
	[READING_UNKNOWN_ROUTES] = { "; the paths that show it cross unidentified hops too",
				     NEXT_STEP_LOCALISE },
	[READING_OVERSHADOWED] = { "; the paths that show it cross another lossy part too",
				   "deal with that part first, and take the snapshots again" },
	[READING_LIKE_CONGESTED] = { "; other links lose as much to congestion",
				     NEXT_STEP_COUNTERS },
	[READING_BURSTS] = { ", in a few bursts, which may be congestion", NEXT_STEP_COUNTERS },
	[READING_SOME_QUEUES] = { "; it had queues too, which may be the cause",
				  NEXT_STEP_COUNTERS },
	[READING_AMONG_CONGESTED_ROUTES] = { "; most routes that lose are congested",
					     NEXT_STEP_COUNTERS },
	[READING_LIKELY_CONGESTION] = { ", and queues at those times", NEXT_STEP_COUNTERS },
	[READING_CONGESTION] = { ", but only while it is congested" },
};

static void apply_reading(struct finding *finding, enum reading reading, struct arena *arena)
{
	if (reading == READING_FAULT)
		return;
	finding->message = arena_printf(arena, "%s%s", finding->message, readings[reading].doubt);
	finding->next_step = readings[reading].next_step;
	finding->action = reading == READING_CONGESTION ? ACTION_DEFAULT : ACTION_INVESTIGATE;
	finding->harm = 0;
	if (!reading_may_be_fault(reading)) {
		finding->kind = KIND_link_congested;
		finding->level = MAX(finding->level, LEVEL_WARN);
	}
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
		.large_loss = cause->symptom == SYMPTOM_LOSS ? cause->large_loss : 0,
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
	else if (cause->shape == CAUSE_HOST)
		describe_host(fleet, cause, &finding, arena);
	else if (cause->shape == CAUSE_TIER)
		describe_slow_tier(fleet, cause, &finding, arena);
	else
		describe_several(fleet, cause, &finding, arena);
	/* A host that drops is worth a look whether or not its probes show when. */
	if (cause->shape != CAUSE_HOST || !reading_may_be_fault(cause->reading))
		apply_reading(&finding, cause->reading, arena);
	return finding;
}
