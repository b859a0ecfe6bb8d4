// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/act/drain.h"

#include "user/collect/slurm.h"
#include "user/lib/units.h"

int drain_find_part(const struct topology *topology, const char *name, struct drain *drain)
{
	AUTO_FREE char *typed = xasprintf("%.*s", (int)strcspn(name, ":"), name);
	uint32_t node = topology_match_node(topology, typed), port;
	const char *meant = topology_suggest_node(topology, typed);
	AUTO_FREE char *full_name = NULL;

	if (node == NONE && meant)
		return fail_input("%s has no node \"%s\"; did you mean %s?", topology->file, typed,
				  meant);
	if (node == NONE)
		return fail_input("%s has no node \"%s\"", topology->file, typed);
	if (!strchr(name, ':')) {
		drain->node = node_name(topology, node);
		return 0;
	}
	full_name = xasprintf("%s%s", node_name(topology, node), strchr(name, ':'));
	port = topology_find_port(topology, full_name);
	if (port == NONE || !port_link(topology, port))
		return fail_input("%s has no link at %s", topology->file, name);
	drain->link = (struct link_name){ { port_name(topology, port),
					    port_name(topology, port_peer(topology, port)) } };
	return 0;
}

/* A job loses capacity if one of its hosts does, or if its traffic must leave a leaf that does. */
static bool is_hurt(const struct topology *topology, const struct slurm_job *job, const bool *loses)
{
	AUTO_FREE size_t *hosts_below = xcalloc(topology->nodes.count, sizeof(*hosts_below));
	AUTO_FREE uint32_t *counted = xcalloc(topology->nodes.count, sizeof(*counted));
	size_t hosts = 0;

	vec_for_each(name, &job->nodes.texts) {
		uint32_t host = topology_match_node(topology, *name);

		if (host == NONE)
			continue;
		if (loses[host])
			return true;
		hosts++;
		for_each_cabled_port(port, topology, host) {
			uint32_t leaf = port_peer_node(topology, port);

			hosts_below[leaf] += TAKE(counted[leaf], host + 1) != host + 1;
		}
	}
	for (uint32_t leaf = 0; leaf < topology->nodes.count; leaf++)
		if (loses[leaf] && hosts_below[leaf] && hosts_below[leaf] < hosts)
			return true;
	return false;
}

void drain_find_jobs(struct drain_assessment *assessment)
{
	AUTO_FREE bool *loses = xcalloc(assessment->topology->nodes.count, sizeof(*loses));
	CLEANUP(slurm_jobs_free) struct slurm_jobs jobs = {};
	int err = slurm_running_jobs(&jobs);

	/* Slurm's trouble must not hold up a drain. */
	error_clear();
	if (err && err != -ENOENT)
		notice("Slurm's squeue failed, so the jobs that this hurts are not known");
	assessment->jobs_known = !err;
	vec_for_each(loss, &assessment->effect.losses)
		loses[loss->node] = true;
	vec_for_each(job, &jobs.list)
		if (!err && is_hurt(assessment->topology, job, loses))
			names_add(&assessment->jobs, job->id, strlen(job->id));
}

void drain_assessment_free(struct drain_assessment *assessment)
{
	drain_effect_free(&assessment->effect);
	names_free(&assessment->jobs);
}

const char *drain_worst_text(const struct topology *topology, const struct drain_effect *effect,
			     struct arena *arena)
{
	const struct capacity_loss *worst = &effect->losses.items[0];

	return arena_printf(arena, "%s would be left with %s of its %s",
			    node_name(topology, worst->node), format_percent(worst->share).text,
			    topology->nodes.items[worst->node].role == ROLE_HOST ? "ports" :
										   "paths");
}
