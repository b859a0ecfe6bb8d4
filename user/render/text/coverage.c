// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/text/coverage.h"

#include "user/lib/output/table.h"

static const char *reach_text(const struct coverage *coverage, enum sample_source source,
			      struct arena *arena)
{
	if (source == SAMPLE_SOURCE_PORT && !coverage->received)
		return "no RoCE has come, so no incast can be seen";
	if (coverage->shortest_ns)
		return arena_printf(arena, "incasts of %s or longer are seen",
				    format_duration(coverage->shortest_ns).text);
	return coverage->unjudged ? "no incast can be seen" : "no RoCE has been sampled yet";
}

const char *coverage_text(const struct sampling_coverage *sampling, enum sample_source source,
			  struct arena *arena)
{
	static const char *const senders[SAMPLE_SOURCES] = { [SAMPLE_SOURCE_PORT] = "own port",
							     "mirror session",
							     "sFlow agent" };
	const struct coverage *coverage = &sampling->by[source];
	const char *text;

	if (!coverage->senders || !senders[source])
		return NULL;
	text = arena_printf(arena, "From %s %s%s%s%s: %s", format_count(coverage->senders).text,
			    senders[source], plural(coverage->senders),
			    coverage->sample_rate > 1 ? " at 1 in " : "",
			    coverage->sample_rate > 1 ? format_count(coverage->sample_rate).text :
							"",
			    reach_text(coverage, source, arena));
	if (coverage->unjudged)
		text = arena_printf(arena, "%s; %s not judged, for want of a speed or of samples",
				    text, format_count(coverage->unjudged).text);
	if (coverage->lost || coverage->dropped)
		text = arena_printf(
			arena, "%s; %s of what they sent was lost%s, so rates are too low", text,
			format_percent((double)coverage->lost /
				       (double)(coverage->lost + coverage->received + 1))
				.text,
			coverage->dropped ? arena_printf(arena, " and they dropped %s samples",
							 format_count(coverage->dropped).text) :
					    "");
	if (coverage->restarts)
		text = arena_printf(arena, "%s; %s restart%s", text,
				    format_count(coverage->restarts).text,
				    plural(coverage->restarts));
	return text;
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
