// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Copies each source of evidence from a snapshot, which is short-lived, into the fleet. */
#include "user/analysis/fleet/fleet.h"
#include "user/analysis/nic.h"

void fleet_add_stalls(struct fleet *fleet, const struct snapshot *snapshot, uint32_t reporter)
{
	vec_for_each(stall, &snapshot->stalls) {
		struct snapshot_stall *copy =
			&vec_push(&fleet->stalls, { *stall, reporter })->stall;

		copy->port = arena_strdup(&fleet->arena, stall->port);
		copy->message = arena_strdup(&fleet->arena, stall->message);
		copy->cure = arena_strdup(&fleet->arena, stall->cure);
	}
}

void fleet_add_dead_far_leaves(struct fleet *fleet, const struct snapshot *snapshot,
			       uint32_t reporter)
{
	vec_for_each(dead, &snapshot->dead_far_leaves) {
		struct dead_far_leaf *copy =
			&vec_push(&fleet->dead_far_leaves, { *dead, reporter })->dead;

		copy->port = arena_strdup(&fleet->arena, dead->port);
		copy->ingress = arena_strdup(&fleet->arena, dead->ingress);
		copy->egress = arena_strdup(&fleet->arena, dead->egress);
	}
}

void fleet_add_owners(struct fleet *fleet, const struct snapshot *snapshot, uint32_t reporter)
{
	vec_for_each(owner, &snapshot->queue_pairs)
		vec_push(&fleet->owners, { .address = arena_strdup(&fleet->arena, owner->address),
					   .numbers = arena_strdup(&fleet->arena, owner->numbers),
					   .job = arena_strdup(&fleet->arena, owner->job),
					   .since_ms = owner->since_ms });
}

void fleet_add_incasts(struct fleet *fleet, const struct snapshot *snapshot, uint32_t reporter)
{
	vec_for_each(incast, &snapshot->incasts)
		vec_push(&fleet->incasts, { incast_copy(incast, &fleet->arena), reporter });
}

void fleet_add_sampling(struct fleet *fleet, const struct snapshot *snapshot, uint32_t reporter)
{
	vec_push(&fleet->sampling, { snapshot->sampling, reporter });
}

static struct nic copy_nic(struct fleet *fleet, const struct snapshot *snapshot,
			   const struct nic *nic)
{
	struct nic copy = *nic;

	copy.node = arena_strdup(&fleet->arena, snapshot->node);
	copy.device = arena_strdup(&fleet->arena, nic->device);
	copy.interface = arena_strdup(&fleet->arena, nic->interface);
	return copy;
}

void fleet_add_congested_nics(struct fleet *fleet, const struct snapshot *snapshot,
			      uint32_t reporter)
{
	vec_for_each(nic, &snapshot->nics)
		if (nic_has_role(nic))
			vec_push(&fleet->congested_nics,
				 { copy_nic(fleet, snapshot, nic), reporter });
}

void fleet_add_paused_nics(struct fleet *fleet, const struct snapshot *snapshot, uint32_t reporter)
{
	vec_for_each(nic, &snapshot->nics)
		if (nic_rate(nic, NIC_pauses))
			vec_push(&fleet->paused_nics, { copy_nic(fleet, snapshot, nic), reporter });
}

void fleet_add_link_ends(struct fleet *fleet, const struct snapshot *snapshot, uint32_t reporter)
{
	vec_for_each(end, &snapshot->link_ends)
		vec_push(&fleet->link_ends, { link_end_copy(end, &fleet->arena), reporter });
}

void fleet_add_ib_ports(struct fleet *fleet, const struct snapshot *snapshot, uint32_t reporter)
{
	vec_for_each(port, &snapshot->ib_ports)
		vec_push(&fleet->ib_ports, ib_port_copy(port, &fleet->arena))->reporter = reporter;
}
