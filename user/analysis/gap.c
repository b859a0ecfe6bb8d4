// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/gap.h"

#include "user/lib/host_name.h"

static bool is_made_up_for(const struct evidence_gap *gap, const struct fleet *fleet)
{
	uint32_t node, reporter;

	if (!gap->whole)
		return false;
	node = names_find(&fleet->node_names, gap->node, strlen(gap->node));
	reporter = node == NONE ? NONE : fleet->nodes.items[node].reporter;
	return reporter != NONE && fleet->reporters.items[reporter].standing == STANDING_USED;
}

bool gaps_remain(const struct evidence_gaps *gaps, const struct fleet *fleet)
{
	vec_for_each(gap, &gaps->list)
		if (!is_made_up_for(gap, fleet))
			return true;
	return false;
}

static void explain(struct finding *silent, const struct evidence_gap *gap)
{
	silent->message = gap->message;
	if (silent->level != LEVEL_INFO)
		silent->next_step = gap->next_step;
}

void gap_findings(const struct evidence_gaps *gaps, const struct fleet *fleet, findings_t *known,
		  findings_t *added)
{
	CLEANUP(host_index_free) struct host_index silent = {};
	CLEANUP(names_free) struct names seen = {};

	for (uint32_t id = 0; gaps->list.count && id < known->count; id++)
		if (known->items[id].kind == KIND_node_silent)
			host_index_add(&silent, known->items[id].node, id);
	vec_for_each(gap, &gaps->list) {
		uint32_t id = gap->whole ? host_index_find(&silent, gap->node) : NONE;
		size_t nodes_seen = seen.texts.count;

		if (is_made_up_for(gap, fleet) ||
		    (gap->whole && names_add(&seen, gap->node, strlen(gap->node)) < nodes_seen))
			continue;
		if (id < known->count) {
			explain(&known->items[id], gap);
			continue;
		}
		vec_push(added, { .level = LEVEL_WARN,
				  .kind = gap->whole ? KIND_node_silent : KIND_evidence_incomplete,
				  .node = gap->node,
				  .message = gap->message,
				  .next_step = gap->next_step });
	}
}
