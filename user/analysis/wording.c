// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/wording.h"

#include "user/analysis/describe.h"

#define FLAPS 3
/* Bit errors that hit the headers or the tag show as loss, so corruption is seldom most of it. */
#define CORRUPT_SHARE 0.1

static const struct wording wordings[][SYMPTOMS] = {
	[PART_LINK] = {
		[SYMPTOM_DOWN] = { KIND_link_down },
		[SYMPTOM_NEVER] = { KIND_never_answered },
		[SYMPTOM_OUTAGE] = { KIND_link_down, "check both ends' logs for that time; drain the link if it recurs", ACTION_INVESTIGATE },
		[SYMPTOM_LOSS] = { KIND_link_lossy },
		[SYMPTOM_DELAY] = { KIND_link_slow },
		[SYMPTOM_DUPLICATION] = { KIND_link_duplicating },
		[SYMPTOM_REORDERING] = { KIND_link_reordering },
	},
	[PART_SWITCH] = {
		[SYMPTOM_DOWN] = { KIND_switch_not_forwarding },
		[SYMPTOM_NEVER] = { KIND_never_answered, "check its SID, and that it may send a packet back out of the port it came in on" },
		[SYMPTOM_OUTAGE] = { KIND_switch_not_forwarding, "check its logs for that time; drain it if it recurs", ACTION_INVESTIGATE },
		[SYMPTOM_LOSS] = { KIND_switch_lossy },
		[SYMPTOM_DELAY] = { KIND_switch_slow },
		[SYMPTOM_DUPLICATION] = { KIND_switch_duplicating },
		[SYMPTOM_REORDERING] = { KIND_switch_reordering },
	},
	[PART_SEGMENT] = {
		[SYMPTOM_DOWN] = { KIND_path_down },
		[SYMPTOM_NEVER] = { KIND_never_answered, "check the SIDs and routes beyond it" },
		[SYMPTOM_OUTAGE] = { KIND_path_down },
		[SYMPTOM_LOSS] = { KIND_path_lossy },
		[SYMPTOM_DELAY] = { KIND_path_slow },
		[SYMPTOM_DUPLICATION] = { KIND_path_duplicating },
		[SYMPTOM_REORDERING] = { KIND_path_reordering },
	},
};

const char *part_text(const struct fleet *fleet, uint32_t id, struct arena *arena)
{
	const struct part *part = &fleet->parts.items[id];
	struct link_name name = part_name(fleet, id);

	if (part->kind == PART_SWITCH)
		return name.ends[0];
	if (part->kind == PART_LINK)
		return arena_printf(arena, "%s - %s", name.ends[0], name.ends[1]);
	if (part->seen & SEEN_BUNDLE)
		return arena_printf(arena, "the group of parallel links between %s and %s",
				    name.ends[0], name.ends[1]);
	if (part->ends[0] == part->ends[1])
		return arena_printf(arena, "an unidentified hop beyond %s", name.ends[0]);
	return arena_printf(arena, "an unidentified hop between %s and %s", name.ends[0],
			    name.ends[1]);
}

static uint64_t outages_per_path(const struct evidence *evidence)
{
	return (evidence->counts.outages + evidence->paths / 2) / MAX(evidence->paths, 1);
}

bool cause_is_flapping(const struct cause *cause)
{
	return (cause->symptom == SYMPTOM_DOWN || cause->symptom == SYMPTOM_OUTAGE) &&
	       outages_per_path(&cause->evidence) >= FLAPS;
}

/* A few may have got through before the fault began. */
static bool is_black_hole(const struct cause *cause)
{
	const struct probe_counts *counts = &cause->evidence.counts;

	return cause->symptom == SYMPTOM_LOSS && cause->large_loss && counts->large_sent &&
	       10 * counts->large_lost >= 9 * counts->large_sent &&
	       20 * (counts->lost - counts->large_lost) < counts->sent - counts->large_sent;
}

static bool is_corrupting(const struct cause *cause)
{
	const struct probe_counts *counts = &cause->evidence.counts;

	return cause->symptom == SYMPTOM_LOSS && counts->corrupt >= 2 &&
	       (double)counts->corrupt >= CORRUPT_SHARE * (double)(counts->corrupt + counts->lost);
}

static const char *loss_text(const struct cause *cause, struct arena *arena)
{
	struct short_text large = format_percent(cause->large_loss);

	if (is_black_hole(cause))
		return arena_printf(
			arena,
			"loses %s of the largest probes and passes the small ones, which points to its MTU",
			large.text);
	return arena_printf(
		arena, "%s %s of probes%s%s (%s to %s)%s",
		is_corrupting(cause) ? "damages" : "loses", format_percent(cause->loss).text,
		cause->per_path ? " on the worst path" : "", cause->young ? " since it began" : "",
		format_percent(cause->loss_low).text, format_percent(cause->loss_high).text,
		cause->large_loss && !is_corrupting(cause) ?
			arena_printf(arena,
				     "; it loses %s of the large ones, which points to bit errors",
				     large.text) :
			"");
}

static const char *outage_text(const struct fleet *fleet, const struct cause *cause,
			       struct arena *arena)
{
	const struct evidence *seen = &cause->evidence;
	uint64_t window_ms =
		fleet->reporters.items[fleet->paths.items[seen->example].reporter].window_ms;
	uint64_t lost = seen->counts.outage_lost ? seen->counts.outage_lost : seen->counts.lost;
	double share = (double)(lost + seen->counts.no_carrier) /
		       (double)MAX(seen->counts.sent + seen->counts.no_carrier, 1);
	struct short_text lasted =
		format_duration((uint64_t)(share * (double)window_ms) * FP_NS_PER_MS);

	if (cause_is_flapping(cause))
		return arena_printf(arena, "went down %s times, for %s in all",
				    format_count(outages_per_path(seen)).text, lasted.text);
	return arena_printf(arena, "%s for %s and has recovered",
			    seen->counts.no_carrier ? "had no carrier" : "was down", lasted.text);
}

static const char *plain_text(const struct fleet *fleet, const struct cause *cause,
			      const char *down, struct arena *arena)
{
	const struct probe_counts *counts = &cause->evidence.counts;

	if (cause->symptom == SYMPTOM_OUTAGE || cause_is_flapping(cause))
		return outage_text(fleet, cause, arena);
	if (cause->symptom == SYMPTOM_DOWN && cause->per_path)
		return arena_printf(arena, "forwards nothing on %u path%s", cause->evidence.paths,
				    plural(cause->evidence.paths));
	if (cause->symptom == SYMPTOM_DOWN)
		return cause->classes ? "forwards nothing" : down;
	if (cause->symptom == SYMPTOM_NEVER)
		return "has never returned a probe, which points to configuration";
	if (cause->symptom == SYMPTOM_DELAY)
		return arena_printf(arena, "adds %s more to the round trip than its peers",
				    format_duration((uint64_t)cause->extra_ns).text);
	if (cause->symptom == SYMPTOM_LOSS)
		return loss_text(cause, arena);
	return arena_printf(
		arena, "%s %s of probes",
		cause->symptom == SYMPTOM_DUPLICATION ? "duplicates" : "reorders",
		format_percent(symptom_count(cause->symptom, counts) / (double)MAX(counts->sent, 1))
			.text);
}

const char *symptom_text(const struct fleet *fleet, const struct cause *cause, const char *down,
			 struct arena *arena)
{
	const char *text = plain_text(fleet, cause, down, arena), *joiner = ", in DSCP";

	if (cause_from(fleet, cause))
		text = arena_printf(arena, "%s, only from %s", text, cause_from(fleet, cause));
	if (cause->transit)
		text = arena_printf(arena, "%s, only from one of its ports to another", text);
	for (int dscp = 0; dscp < 64; dscp++)
		if (cause->classes >> dscp & 1)
			text = arena_printf(arena, "%s%s %d", text, TAKE(joiner, " and"), dscp);
	return cause->classes ? arena_printf(arena, "%s only", text) : text;
}

static bool has_no_carrier(const struct fleet *fleet, const struct cause *cause)
{
	const uint32_t *ends = fleet->parts.items[cause->part].ends;

	return cause->evidence.counts.no_carrier || fleet->ports.items[ends[0]].no_carrier ||
	       fleet->ports.items[ends[1]].no_carrier;
}

struct wording wording_refined(const struct fleet *fleet, const struct cause *cause)
{
	static const enum finding_kind corrupting[] = {
		[PART_LINK] = KIND_link_corrupting,
		[PART_SWITCH] = KIND_switch_corrupting,
		[PART_SEGMENT] = KIND_path_corrupting,
	};
	enum part_kind kind = fleet->parts.items[cause->part].kind;
	struct wording wording = wordings[kind][cause->symptom];
	bool dead = cause->symptom == SYMPTOM_DOWN || cause->symptom == SYMPTOM_OUTAGE;

	if (dead && cause->classes)
		return (struct wording){ KIND_queue_stuck };
	if (is_black_hole(cause))
		return (struct wording){ KIND_mtu_black_hole };
	if (is_corrupting(cause))
		return (struct wording){ corrupting[kind] };
	if (kind == PART_LINK && cause_is_flapping(cause))
		wording = (struct wording){ KIND_link_flapping };
	/* From the host these all look alike: nothing comes back, though the port has carrier. */
	if (kind == PART_LINK && dead && !has_no_carrier(fleet, cause) &&
	    part_touches_host(fleet, cause->part))
		wording.next_step =
			"look for PFC pauses on the host, and at whether the leaf forwards; else reseat the cable and optics";
	return wording;
}
