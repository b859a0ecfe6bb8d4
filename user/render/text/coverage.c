// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/text/coverage.h"

#include "user/lib/output/table.h"

#define AGENTS_SHOWN 10

/* What the source's senders can see, as a clause. */
static const char *reach_text(const struct coverage *coverage, enum sample_source source,
			      struct arena *arena)
{
	const char *text;

	if (source == SAMPLE_SOURCE_PORT && !coverage->received)
		return "no RoCE has come, so no incast can be seen";
	if (!coverage->shortest_ns && coverage->unjudged)
		return "no incast can be seen";
	if (!coverage->shortest_ns)
		return coverage->samples ? "no sample has shown RoCE yet" :
					   "no packet has been sampled yet";
	text = arena_printf(arena, "incasts of %s or longer are seen",
			    format_duration(coverage->shortest_ns).text);
	if (coverage->by_counters)
		text = arena_printf(arena, "%s, by the ports' counters", text);
	if (coverage->unconfirmed)
		text = arena_printf(
			arena, "%s, unless a policer takes samples, which cannot be ruled out yet",
			text);
	if (coverage->unjudged)
		text = arena_printf(arena, "%s; some or all ports of %s of them are not judged",
				    text, format_count(coverage->unjudged).text);
	return text;
}

/* Appends what was lost on the way. */
static const char *with_losses(const char *text, const struct coverage *coverage,
			       enum sample_source source, struct arena *arena)
{
	double lost = (double)coverage->lost / (double)(coverage->lost + coverage->received + 1);

	if (coverage->losing)
		text = arena_printf(arena, "%s; only %s of the samples arrive%s", text,
				    format_percent(coverage->arrived).text,
				    coverage->senders > 1 ? " from the worst" : "");
	if (coverage->lost)
		text = arena_printf(arena, "%s; %s of what they sent was lost%s", text,
				    format_percent(lost).text,
				    source == SAMPLE_SOURCE_MIRROR ? ", so rates are too low" : "");
	if (coverage->dropped)
		text = arena_printf(arena, "%s; they dropped %s samples", text,
				    format_count(coverage->dropped).text);
	if (coverage->restarts)
		text = arena_printf(arena, "%s; %s restart%s", text,
				    format_count(coverage->restarts).text,
				    plural(coverage->restarts));
	return text;
}

const char *coverage_text(const struct sampling_coverage *sampling, enum sample_source source,
			  struct arena *arena)
{
	static const char *const senders[SAMPLE_SOURCES] = {
		[SAMPLE_SOURCE_PORT] = "own port",
		[SAMPLE_SOURCE_MIRROR] = "mirror session",
		[SAMPLE_SOURCE_SFLOW] = "sFlow agent",
	};
	const struct coverage *coverage = &sampling->by[source];
	const char *text;

	if (!coverage->senders || !senders[source])
		return NULL;
	text = arena_printf(arena, "From %s %s%s", format_count(coverage->senders).text,
			    senders[source], plural(coverage->senders));
	if (coverage->sample_rate > 1)
		text = arena_printf(arena, "%s at 1 in %s", text,
				    format_count(coverage->sample_rate).text);
	text = arena_printf(arena, "%s: %s", text, reach_text(coverage, source, arena));
	return with_losses(text, coverage, source, arena);
}

void agents_print_advice(const agents_t *agents)
{
	CLEANUP(arena_free) struct arena arena = {};
	size_t count = 0;

	vec_for_each(agent, agents) {
		if (!agent->advice_count || count++ >= AGENTS_SHOWN)
			continue;
		for (size_t i = 0; i < agent->advice_count; i++)
			say_in(COLOUR_YELLOW, "%s.", agent_advice_text(agent, i, &arena));
	}
	if (count > AGENTS_SHOWN)
		say("%zu more sFlow agents fall short; --json lists them all.",
		    count - AGENTS_SHOWN);
}

void sampling_coverage_print(const struct sampling_coverage *sampling)
{
	CLEANUP(arena_free) struct arena arena = {};
	bool from_switches = sampling->by[SAMPLE_SOURCE_MIRROR].senders ||
			     sampling->by[SAMPLE_SOURCE_SFLOW].senders;

	for (enum sample_source source = 0; source < SAMPLE_SOURCES; source++)
		if (coverage_text(sampling, source, &arena) &&
		    (source != SAMPLE_SOURCE_PORT || sampling->by[source].received ||
		     !from_switches))
			say("%s.", coverage_text(sampling, source, &arena));
}
