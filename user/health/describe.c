// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/health/describe.h"

#include <math.h>

#define FAILING_LOSS 0.05
#define FLAPS 3
#define LINKS_NAMED 4

struct wording {
	const char *kind;
	const char *next_step;
};

enum subject {
	OF_LINK,
	OF_SWITCH,
	OF_GAP
};

static const struct wording wordings[][SYMPTOMS] = {
	[OF_LINK] = {
		[SYMPTOM_DOWN] = { "link_down", "drain the link; reseat or replace its cable and optics" },
		[SYMPTOM_NEVER] = { "never_answered", "check the cabling against the topology, and the SIDs and routes at both ends" },
		[SYMPTOM_OUTAGE] = { "link_down", "check both ends' logs for that time; drain the link if it recurs" },
		[SYMPTOM_LOSS] = { "link_lossy", "drain the link; clean and reseat its optics" },
		[SYMPTOM_DELAY] = { "link_slow", "look for a standing queue or PFC pauses on it, and check its negotiated speed" },
	},
	[OF_SWITCH] = {
		[SYMPTOM_DOWN] = { "switch_not_forwarding", "drain the switch, then reboot it" },
		[SYMPTOM_NEVER] = { "never_answered", "check its SID, and that it may send a packet back out of the port it came in on" },
		[SYMPTOM_OUTAGE] = { "switch_not_forwarding", "check its logs for that time; drain it if it recurs" },
		[SYMPTOM_LOSS] = { "switch_lossy", "drain the switch and read its drop counters; reboot it if they show nothing" },
		[SYMPTOM_DELAY] = { "switch_slow", "check that it forwards uSIDs in hardware, and look at its queues" },
	},
	[OF_GAP] = {
		[SYMPTOM_DOWN] = { "path_down", "pin these links with uAs to learn which it is" },
		[SYMPTOM_NEVER] = { "never_answered", "check the SIDs and routes beyond it" },
		[SYMPTOM_OUTAGE] = { "path_down", "pin these links with uAs to learn which it is" },
		[SYMPTOM_LOSS] = { "path_lossy", "pin these links with uAs to learn which it is" },
		[SYMPTOM_DELAY] = { "path_slow", "pin these links with uAs to learn which it is" },
	},
};

struct link_name part_name(const struct fleet *fleet, uint32_t id)
{
	const struct part *part = &fleet->parts.items[id];
	const struct names *names =
		part->kind == PART_LINK ? &fleet->port_names : &fleet->node_names;

	return (struct link_name){ { names_text(names, part->ends[0]),
				     names_text(names, part->ends[1]) } };
}

static const char *part_text(const struct fleet *fleet, uint32_t id, struct arena *arena)
{
	const struct part *part = &fleet->parts.items[id];
	struct link_name name = part_name(fleet, id);

	if (part->kind == PART_SWITCH)
		return name.ends[0];
	if (part->kind == PART_LINK)
		return arena_printf(arena, "%s - %s", name.ends[0], name.ends[1]);
	if (part->ends[0] == part->ends[1])
		return arena_printf(arena, "the unknown way beyond %s", name.ends[0]);
	return arena_printf(arena, "the unknown way between %s and %s", name.ends[0], name.ends[1]);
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

static uint64_t outages_per_path(const struct evidence *evidence)
{
	return (evidence->counts.outages + evidence->paths / 2) / MAX(evidence->paths, 1);
}

static bool is_flapping(const struct cause *cause)
{
	return (cause->symptom == SYMPTOM_DOWN || cause->symptom == SYMPTOM_OUTAGE) &&
	       outages_per_path(&cause->evidence) >= FLAPS;
}

/* Large probes lost out of all proportion: bit errors, or an MTU that is too small. */
static const char *size_remark(const struct probe_counts *counts, struct arena *arena)
{
	double expected =
		(double)counts->lost * (double)counts->large_sent / (double)MAX(counts->sent, 1);

	if ((double)counts->large_lost < 3 * expected + 4 * sqrt(expected) + 3)
		return "";
	return arena_printf(
		arena, "; it loses %s of the large ones, which points to %s",
		format_percent((double)counts->large_lost / (double)counts->large_sent).text,
		counts->large_lost == counts->large_sent ? "its MTU" : "bit errors");
}

static const char *outage_text(const struct fleet *fleet, const struct cause *cause,
			       struct arena *arena)
{
	const struct evidence *seen = &cause->evidence;
	uint64_t window_ms =
		fleet->reporters.items[fleet->paths.items[seen->example].reporter].window_ms;
	double share = (double)(seen->counts.outage_lost + seen->counts.no_carrier) /
		       (double)MAX(seen->counts.sent + seen->counts.no_carrier, 1);
	struct short_text lasted =
		format_duration((uint64_t)(share * (double)window_ms) * FP_NS_PER_MS);

	if (is_flapping(cause))
		return arena_printf(arena, "went down %s times, for %s in all",
				    format_count(outages_per_path(seen)).text, lasted.text);
	return arena_printf(arena, "%s for %s and has recovered",
			    seen->counts.no_carrier ? "had no carrier" : "was down", lasted.text);
}

/* What is wrong, to follow the name of what it is wrong with. */
static const char *symptom_text(const struct fleet *fleet, const struct cause *cause,
				const char *down, struct arena *arena)
{
	if (cause->symptom == SYMPTOM_OUTAGE || is_flapping(cause))
		return outage_text(fleet, cause, arena);
	if (cause->symptom == SYMPTOM_DOWN)
		return down;
	if (cause->symptom == SYMPTOM_NEVER)
		return "has never returned a probe, which points to configuration";
	if (cause->symptom == SYMPTOM_DELAY)
		return arena_printf(arena, "adds %s more to the round trip than its peers",
				    format_duration((uint64_t)cause->extra_ns).text);
	return arena_printf(arena, "loses %s of probes (%s to %s)%s",
			    format_percent(cause->loss).text, format_percent(cause->loss_low).text,
			    format_percent(cause->loss_high).text,
			    size_remark(&cause->evidence.counts, arena));
}

static bool touches_host(const struct fleet *fleet, uint32_t link)
{
	return fleet->nodes.items[part_node(fleet, link, 0)].part == NONE ||
	       fleet->nodes.items[part_node(fleet, link, 1)].part == NONE;
}

/* Where the evidence says more than the symptom does. */
static void refine_link(const struct fleet *fleet, const struct cause *cause,
			struct finding *finding)
{
	const struct probe_counts *counts = &cause->evidence.counts;
	const uint32_t *ends = fleet->parts.items[cause->part].ends;
	bool dark = counts->no_carrier || fleet->ports.items[ends[0]].no_carrier ||
		    fleet->ports.items[ends[1]].no_carrier;

	if (is_flapping(cause)) {
		finding->kind = "link_flapping";
		finding->next_step = wordings[OF_LINK][SYMPTOM_DOWN].next_step;
	}
	if (cause->symptom == SYMPTOM_LOSS && counts->large_sent &&
	    counts->large_lost == counts->large_sent && counts->lost < counts->sent / 2)
		finding->next_step = "raise the MTU at both of its ends to that of the hosts";
	/* From the host these all look alike: nothing comes back, though the port has carrier. */
	if (cause->symptom != SYMPTOM_LOSS && cause->symptom != SYMPTOM_DELAY &&
	    cause->symptom != SYMPTOM_NEVER && !dark && touches_host(fleet, cause->part))
		finding->next_step =
			"look for PFC pauses or a stuck queue on the host, and attach again if the leaf's MAC has changed; else reseat the cable and optics";
}

static const char *link_down_text(const struct fleet *fleet, const struct cause *cause)
{
	const struct part *link = &fleet->parts.items[cause->part];

	for (int end = 0; end < 2; end++) {
		if (fleet->ports.items[link->ends[end]].no_carrier)
			return "has no carrier";
	}
	for (int end = 0; end < 2 && !touches_host(fleet, cause->part); end++) {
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
	const struct wording *wording = &wordings[kind == PART_LINK   ? OF_LINK :
						  kind == PART_SWITCH ? OF_SWITCH :
									OF_GAP][cause->symptom];
	const char *down = kind == PART_LINK ? link_down_text(fleet, cause) : "forwards nothing";

	finding->kind = wording->kind;
	finding->next_step = wording->next_step;
	finding->message = arena_printf(arena, "%s %s", part_text(fleet, cause->part, arena),
					symptom_text(fleet, cause, down, arena));
	if (kind == PART_LINK)
		finding->link = part_name(fleet, cause->part);
	else
		finding->node = part_name(fleet, cause->part).ends[0];
	if (kind == PART_LINK)
		refine_link(fleet, cause, finding);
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
		finding->kind = cause->symptom == SYMPTOM_NEVER ? "never_answered" : "ambiguous";
		finding->message =
			arena_printf(arena, "%s %s; the probes cannot tell which", links, symptom);
		finding->next_step =
			cause->symptom == SYMPTOM_NEVER ?
				wordings[OF_LINK][SYMPTOM_NEVER].next_step :
				"add the snapshots of other nodes, or read these links' error counters";
	} else if (cause->shape == CAUSE_NIC) {
		finding->kind = "nic_failing";
		finding->message =
			arena_printf(arena, "a NIC of %s %s, on all %zu of its ports: %s",
				     finding->node, symptom, finding->link_count, links);
		finding->next_step = "drain the node; reseat the NIC's optic, then the NIC";
	} else {
		finding->kind = "links_failing_together";
		finding->message = arena_printf(
			arena, "%zu links of %s began to fail together, and the group %s: %s",
			finding->link_count, finding->node, symptom, links);
		finding->next_step =
			"drain them; reseat the optic, breakout cable or line card that they share";
	}
}

static void describe_paths(const struct cause *cause, struct finding *finding, struct arena *arena)
{
	bool never = cause->symptom == SYMPTOM_NEVER;

	finding->level = LEVEL_WARN;
	finding->kind = never ? "never_answered" : "path_down";
	finding->message = arena_printf(
		arena,
		"probes that turn round at %s %s on %u path%s, though others cross the same links",
		finding->node, never ? "do not return" : "have stopped returning",
		cause->evidence.paths, plural(cause->evidence.paths));
	finding->next_step =
		"check the plan's SIDs, and that the switch may send a packet back out of the port it came in on";
}

static double harm_of(const struct fleet *fleet, const struct cause *cause)
{
	const struct probe_counts *counts = &cause->evidence.counts;

	if (cause->shape == CAUSE_PATHS || cause->symptom == SYMPTOM_NEVER ||
	    cause->symptom == SYMPTOM_DELAY ||
	    (cause->part != NONE && fleet->parts.items[cause->part].kind == PART_GAP))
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
		.level = cause->symptom == SYMPTOM_DOWN || is_flapping(cause) ||
					 cause->loss >= FAILING_LOSS ?
				 LEVEL_FAIL :
				 LEVEL_WARN,
		.node = cause->node == NONE ? NULL : names_text(&fleet->node_names, cause->node),
		.has_loss = cause->symptom == SYMPTOM_LOSS,
		.loss = cause->loss,
		.loss_low = cause->loss_low,
		.loss_high = cause->loss_high,
		.extra_rtt_ns = cause->extra_ns,
		.harm = harm_of(fleet, cause),
		/* How many paths' worth of probes it costs. */
		.severity = seen->paths *
			    (cause->symptom <= SYMPTOM_NEVER ?
				     1 :
				     (double)seen->counts.lost / (double)MAX(seen->counts.sent, 1)),
		.since_ms = cause->symptom == SYMPTOM_DELAY || cause->symptom == SYMPTOM_NEVER ?
				    0 :
				    seen->since_ms,
		.counts = seen->counts,
		.paths = seen->paths,
		.reporters = seen->reporters,
	};

	if (cause->shape == CAUSE_PART)
		describe_part(fleet, cause, &finding, arena);
	else if (cause->shape == CAUSE_PATHS)
		describe_paths(cause, &finding, arena);
	else
		describe_several(fleet, cause, &finding, arena);
	return finding;
}
