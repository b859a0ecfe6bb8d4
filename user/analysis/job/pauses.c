// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The PFC pauses that a job's ports met. */
#include "user/analysis/job/judge.h"

/* One frame pauses for at most 65,535 quanta of 512 bit times. */
#define LONGEST_PAUSE_BITS (65535.0 * 512)
/* Where the topology gives no speed, this makes the bound the higher. */
#define ASSUMED_SPEED_BPS 100e9
/* A lossless fabric pauses a little all the time. From this share on, a job may have felt it. */
#define NOTABLE_SHARE 0.1

bool pauses_take_storm(struct judge *self, const struct finding *finding)
{
	struct job_fault when = period_of_finding(self, finding);
	bool met = reach_has(self, finding->port);

	for (size_t i = 0; i < finding->victim_count; i++) {
		const struct pause_victim *victim = &finding->victims[i];

		if (!reach_has(self, victim->port))
			continue;
		met = true;
		vec_push(&self->answer->pauses, { .port = victim->port,
						  .root = finding->port,
						  .paused = victim->paused,
						  .at_most = victim->at_most,
						  .from_ms = when.from_ms,
						  .to_ms = when.to_ms });
	}
	return met;
}

static double speed_of(const struct topology *topology, const char *name)
{
	uint32_t port = topology_find_port(topology, name);
	const struct topo_link *link = port == NONE ? NULL : port_link(topology, port);

	return link && link->speed_bps ? (double)link->speed_bps : ASSUMED_SPEED_BPS;
}

static struct job_pause pause_of_nic(struct judge *self, const struct fleet_nic *entry)
{
	const struct nic *nic = &entry->nic;
	uint64_t to_ms = self->fleet->reporters.items[entry->reporter].time_ms;
	const char *port = arena_printf(
		&self->answer->arena, "%s:%s",
		node_name(self->topology, topology_match_node(self->topology, nic->node)),
		nic->interface ? nic->interface : nic->device);
	double share =
		nic_rate(nic, NIC_pauses) * LONGEST_PAUSE_BITS / speed_of(self->topology, port);

	return (struct job_pause){ .port = port,
				   .paused = MIN(share, 1),
				   .at_most = true,
				   .from_ms = to_ms - MIN(nic->recent_ms, to_ms),
				   .to_ms = to_ms };
}

static int longest_first(const void *first, const void *second)
{
	const struct job_pause *a = first, *b = second;

	return a->paused != b->paused ? COMPARE(b->paused, a->paused) :
					strverscmp(a->port, b->port);
}

void pauses_take_nics(struct judge *self)
{
	CLEANUP(names_free) struct names victims = {};
	struct job_pause worst = {};

	vec_for_each(pause, &self->answer->pauses)
		names_add(&victims, pause->port, strlen(pause->port));
	vec_for_each(entry, &self->fleet->paused_nics) {
		enum standing standing = self->fleet->reporters.items[entry->reporter].standing;
		struct job_pause pause;

		if ((standing != STANDING_USED && standing != STANDING_EARLIER) ||
		    !reach_has_host(self, entry->nic.node))
			continue;
		pause = pause_of_nic(self, entry);
		if (names_find(&victims, pause.port, strlen(pause.port)) != NONE)
			continue;
		vec_push(&self->answer->pauses, pause);
		if (pause.paused > worst.paused)
			worst = pause;
	}
	vec_sort(&self->answer->pauses, longest_first);
	if (worst.paused >= NOTABLE_SHARE)
		judge_adds(
			self, missing,
			"%s got enough pause frames to stop it for %s of the time, and no counter says for how long they did",
			worst.port, format_percent(worst.paused).text);
}
