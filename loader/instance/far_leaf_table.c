// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/instance/far_leaf_table.h"

#include <string.h>

/* An entry's sequence numbers run on, so that a probe of its last tenant matches none. */
static void vacate(struct fp_far_leaf *entry)
{
	*entry = (struct fp_far_leaf){ .seq = entry->seq };
}

static void write_entry(struct fp_far_leaf *entry, uint32_t path_id,
			const struct fp_far_leaf_route *route)
{
	if (entry->path_id != path_id || memcmp(&entry->route, route, sizeof(*route)) != 0)
		vacate(entry);
	entry->path_id = path_id;
	entry->route = *route;
}

void far_leaf_table_write(struct fp_maps *maps, const struct request *request,
			  const uint32_t *slots)
{
	uint32_t count = 0;

	for (size_t i = 0; i < request->path_count; i++) {
		const struct path_request *path = &request->paths[i];

		for (size_t j = 0; j < path->far_leaf_count && count < FP_MAX_FAR_LEAVES; j++)
			write_entry(&maps->far_leaves[count++], maps->paths[slots[i]].id,
				    &path->far_leaves[j]);
	}
	for (uint32_t index = count; index < maps->config->far_leaf_count; index++)
		vacate(&maps->far_leaves[index]);
	maps->config->far_leaf_count = count;
}
