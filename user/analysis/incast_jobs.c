// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/incast_jobs.h"

void incasts_name_jobs(const struct fleet *fleet, incasts_t *incasts)
{
	AUTO_VEC_FREE queue_pair_owners_t owners = {};

	if (!incasts->count)
		return;
	vec_for_each(owner, &fleet->owners)
		vec_push(&owners, *owner);
	queue_pair_owners_sort(&owners);
	vec_for_each(incast, incasts) {
		double end_ms = MIN((double)incast->time_ms + incast->duration_ms, MAX_TIME_MS);

		for (size_t i = 0; i < incast->flow_count; i++) {
			struct incast_flow *flow = &incast->flows[i];
			const struct queue_pair_owner *owner = queue_pair_owner_find(
				&owners, &flow->destination, flow->qp, (uint64_t)MAX(end_ms, 0));

			/* Tenants of different VNIs may use the same addresses. */
			flow->job = owner && !flow->vni ? owner->job : NULL;
		}
	}
}
