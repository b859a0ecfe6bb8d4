// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/accept/run.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "loader/attach/attach.h"
#include "loader/base/clock.h"
#include "loader/instance/path_table.h"
#include "user/collect/link/own.h"
#include "user/collect/snapshot.h"
#include "user/lib/output/progress.h"
#include "user/lib/stop.h"
#include "user/tools/attach/request.h"
#include "user/tools/ping/learn.h"

/* Two hosts take turns on a link, and each is to prove it alone. */
#define TURNS 2
/* A run takes half of a reflector's default rate, and leaves the rest for continuous probing. */
#define REFLECTED_SHARE 2
#define SPARE_NS (60 * FP_NS_PER_S)
#define POLL_NS (50 * FP_NS_PER_MS)
#define STEPS_WITHOUT_TERMINAL 4

/* The factor by which the budget slows the shared paths down. */
static uint32_t stretch_of(const struct fp_config *config)
{
	uint32_t stretch = 1;

	for (const struct fp_lane *lane = config->lanes; lane < config->lanes + FP_MAX_LANES;
	     lane++)
		if (lane->count)
			stretch = MAX(stretch, lane->period / lane->planned_period);
	return stretch;
}

/*
 * Self-probes prove the links by themselves, and need nobody else to be running. Standby paths and
 * far leaves are too slow to prove anything.
 */
static void drop_optional_paths(struct plan *plan)
{
	AUTO_FREE bool *probes_itself = xcalloc(plan->ports.count, sizeof(bool));
	size_t kept = 0;

	vec_for_each(path, &plan->paths) {
		probes_itself[path->port] |= !path->turn;
		path->far_leaf_count = 0;
	}
	vec_for_each(path, &plan->paths)
		if (!path->standby && (!path->turn || !probes_itself[path->port]))
			plan->paths.items[kept++] = *path;
	plan->paths.count = kept;
}

int run_prepare(struct plan *plan, uint64_t interval_ns, uint16_t stamp_port, uint64_t probes,
		struct run *run)
{
	struct settings *settings = &run->request.settings;
	AUTO_INSTANCE struct instance *trial = NULL;
	int err;

	*settings = settings_default();
	settings->interval_ns = interval_ns;
	settings->sample_rate = 0;
	settings->stamp_port = stamp_port;
	/* Its peers may not be running yet, so it learns its routes by itself, once. */
	settings->untraced = true;
	/* A tc program runs beside any XDP program, and attaching it resets no NIC. */
	settings->mode = FP_HOOK_TC;
	settings->size_count = 2;
	settings->sizes[1] = FP_SIZE_MTU;
	drop_optional_paths(plan);
	/* A run is too short to wait for a loss before it tells a host's link from an uplink. */
	vec_for_each(path, &plan->paths)
		path->quiet_period = 0;
	vec_for_each(path, &plan->paths)
		if (path->turn)
			settings->budget = MAX(DEFAULT_REFLECT_RATE / REFLECTED_SHARE *
						       interval_ns / FP_NS_PER_S,
					       1);
	err = plan->paths.count ? plan_request(plan, &run->request) :
				  fail_input("%s has no path to probe", plan->node);
	if (err)
		return err;
	/* The names of learnt routes need room too. */
	settings->max_paths = MIN(2 * path_table_capacity(&run->request), FP_MAX_PATHS);
	err = configure_check(&run->request, settings->max_paths);
	if (err)
		return err;
	trial = instance_new_native(settings->max_paths, 0);
	configure(trial, &run->request);
	run->probes = probes;
	run->ticks = (probes + 1) * TURNS * stretch_of(trial->maps.config) +
		     trial->maps.config->timeout_ticks;
	run->duration_ns = run->ticks * interval_ns;
	/* Should this process be killed, the probing still ends. */
	settings->lifetime_ns = 4 * run->duration_ns + SPARE_NS;
	return 0;
}

/* The lock is an abstract socket name, which is free again as soon as the process is gone. */
static int claim_run(void)
{
	struct sockaddr_un name = { AF_UNIX, "\0fabprobe-accept" };
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0 || bind(fd, (void *)&name, sizeof(name)))
		return errno == EADDRINUSE ?
			       fail_system(-EBUSY,
					   "another `fabprobe accept` is running on this node") :
			       fail_errno("cannot open a socket");
	return TAKE(fd, -1);
}

static void show_progress(const struct run *run, uint64_t ticks, uint64_t *shown)
{
	uint64_t steps = progress_is_visible() ? 100 : STEPS_WITHOUT_TERMINAL,
		 step = MIN(ticks * steps / run->ticks, steps);
	struct short_text left = format_duration((run->ticks - MIN(ticks, run->ticks)) *
						 run->request.settings.interval_ns);

	if (step == TAKE(*shown, step))
		return;
	if (steps == 100)
		progress_show("%d%%, %s to go", (int)step, left.text);
	else if (step < steps)
		notice("%d%%, %s to go", (int)(100 * step / steps), left.text);
}

static int wait_for_proof(const struct instance *instance, const struct run *run)
{
	const __u64 *tick = &instance->maps.pacer->tick;
	uint64_t first = __atomic_load_n(tick, __ATOMIC_RELAXED), shown = 0, done = 0;

	progress_begin();
	/* If the pacer stalls, the results will be too few, and say so. */
	while (done < run->ticks &&
	       monotonic_ns() + SPARE_NS / 2 < instance->maps.config->stop_ns &&
	       !stop_requested()) {
		sleep_ns(POLL_NS);
		done = __atomic_load_n(tick, __ATOMIC_RELAXED) - first;
		show_progress(run, done, &shown);
	}
	progress_end();
	return stop_requested() ? fail_system(-EINTR, "interrupted") : 0;
}

/* The snapshot gets each path's totals, since a run may outlast the time buckets. */
static int collect(const struct instance *instance, struct snapshot *snapshot)
{
	int err = snapshot_collect(instance, &(struct period){}, snapshot);

	snapshot->window_ms = (monotonic_ns() - instance->maps.config->attached_ns) / FP_NS_PER_MS;
	snapshot->incasts.count = 0;
	vec_for_each(path, &snapshot->paths) {
		path->counts = path->totals.counts;
		path->excused = path->totals.excused;
		path_apply_excuses(path);
		/* Every fault is as old as the run, which is no sign of a common cause. */
		path->since_ms = 0;
	}
	return err;
}

static int probe(const char *root, const struct topology *topology, struct run *run,
		 struct snapshot *snapshot)
{
	AUTO_INSTANCE struct instance *instance = NULL;
	struct learnt_routes learnt;
	int err = attach(root, &run->request);

	if (!err)
		err = instance_open(root, &instance);
	if (err)
		return err;
	own_links_begin(instance);
	instance_unlock(instance);
	err = topology ? routes_learn(instance, topology, &learnt) : 0;
	if (!err)
		err = wait_for_proof(instance, run);
	return err ? err : collect(instance, snapshot);
}

int run_perform(const char *pin_root, const struct topology *topology, struct run *run,
		struct snapshot *snapshot)
{
	AUTO_FREE char *root = xasprintf(
		"%.*s-accept",
		(int)(strlen(pin_root) - (pin_root[0] && pin_root[strlen(pin_root) - 1] == '/')),
		pin_root);
	AUTO_CLOSE int claim = claim_run();
	/* A run that was killed may have left its instance behind. */
	int err = claim < 0 ? claim : MIN(detach(root, false), 0), cleared;

	if (err)
		return err;
	err = probe(root, topology, run, snapshot);
	cleared = detach(root, false);
	return err ? err : MIN(cleared, 0);
}
