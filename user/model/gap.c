// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/model/gap.h"

void gaps_add(struct evidence_gaps *gaps, const struct evidence_gap *gap)
{
	struct evidence_gap *copy = vec_push(&gaps->list, *gap);

	copy->node = arena_strdup(&gaps->arena, gap->node);
	copy->message = arena_strdup(&gaps->arena, gap->message);
	copy->next_step = arena_strdup(&gaps->arena, gap->next_step);
}

void gaps_free(struct evidence_gaps *gaps)
{
	vec_free(&gaps->list);
	arena_free(&gaps->arena);
}
