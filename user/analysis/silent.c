// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/silent.h"

#include <string.h>

#include "user/lib/host_name.h"

static bool is_used(const struct fleet *fleet, uint32_t reporter)
{
	return reporter != NONE && fleet->reporters.items[reporter].standing == STANDING_USED;
}

uint32_t *match_reporters(const struct fleet *fleet, const struct names *names)
{
	uint32_t *reporters = xcalloc(names->texts.count, sizeof(*reporters));
	CLEANUP(host_index_free) struct host_index index = {};

	for (uint32_t id = 0; id < names->texts.count; id++) {
		host_index_add(&index, names_text(names, id), id);
		reporters[id] = NONE;
	}
	for (uint32_t reporter = 0; reporter < fleet->reporters.count; reporter++) {
		const char *name =
			names_text(&fleet->node_names, fleet->reporters.items[reporter].node);
		uint32_t id = names_find(names, name, strlen(name));

		if (id == NONE)
			id = host_index_find(&index, name);
		if (id < names->texts.count && !is_used(fleet, reporters[id]))
			reporters[id] = reporter;
	}
	return reporters;
}

static void expect(struct names *expected, const char *name)
{
	names_add(expected, name, strlen(name));
}

static void list_expected(const struct fleet *fleet, const struct topology *topology,
			  const struct located *located, struct names *expected)
{
	AUTO_FREE uint32_t *reporters =
		topology ? match_reporters(fleet, &topology->node_names) : NULL;

	for (uint32_t node = 0; topology && node < topology->nodes.count; node++)
		if (topology->nodes.items[node].role == ROLE_HOST && reporters[node] == NONE &&
		    next_cabled(topology, topology->nodes.items[node].first_port) != NONE)
			expect(expected, node_name(topology, node));
	vec_for_each(reporter, &fleet->reporters)
		if (reporter->standing == STANDING_STALE)
			expect(expected, names_text(&fleet->node_names, reporter->node));
	vec_for_each(host, &located->unanswering_hosts)
		expect(expected, names_text(&fleet->node_names, *host));
}

void silent_findings(const struct fleet *fleet, const struct report_options *options,
		     const struct located *located, struct arena *arena, findings_t *findings)
{
	CLEANUP(names_free) struct names unlisted = {};
	const struct names *expected = options->nodes ? options->nodes : &unlisted;
	AUTO_FREE uint32_t *reporters = NULL;

	if (!options->nodes)
		list_expected(fleet, options->topology, located, &unlisted);
	reporters = match_reporters(fleet, expected);
	for (uint32_t id = 0; id < expected->texts.count; id++) {
		struct finding finding = { .level = LEVEL_WARN, .kind = KIND_node_silent };

		if (is_used(fleet, reporters[id]))
			continue;
		finding.node = arena_strdup(arena, names_text(expected, id));
		if (reporters[id] == NONE)
			finding.message = arena_printf(arena, "%s sent no snapshot", finding.node);
		else
			finding.message = arena_printf(
				arena, "%s's latest snapshot is stale, from %s", finding.node,
				format_utc(fleet->reporters.items[reporters[id]].time_ms).text);
		findings_add(findings, finding);
	}
}
