// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Whether this machine can run the programs, and whether they are running. */
#include <libgen.h>

#include "loader/attach/features.h"
#include "loader/attach/orphan.h"
#include "loader/attach/pacer.h"
#include "loader/instance/pin_root.h"
#include "user/tools/doctor/doctor.h"

static void check_privileges(struct checkup *checkup)
{
	if (!privilege_check("attach"))
		return;
	checkup_find(checkup, LEVEL_FAIL, KIND_no_privilege, NULL, "%s", error_message());
	error_clear();
	checkup_skip(checkup, "that takes root",
		     "the kernel's features, the programs on the hooks and the pacer");
}

static void check_bpffs(struct checkup *checkup)
{
	char *folder = arena_strdup(&checkup->arena, checkup->pin_root);

	while (access(folder, F_OK) && folder[1])
		folder = dirname(folder);
	if (!is_bpffs(folder))
		checkup_find(checkup, LEVEL_FAIL, KIND_no_bpffs, NULL,
			     "%s is not on a bpffs, so nothing can be pinned", checkup->pin_root);
}

static void check_kernel(struct checkup *checkup)
{
	CLEANUP(kernel_faults_free) struct kernel_faults faults = kernel_try();

	if (faults.fatal)
		checkup_find(checkup, LEVEL_FAIL, KIND_kernel, NULL, "%s", faults.fatal);
	else if (faults.xdp)
		checkup_find(checkup, LEVEL_INFO, KIND_kernel, NULL,
			     "only tc mode works here, because %s", faults.xdp);
}

static void check_orphans(struct checkup *checkup)
{
	AUTO_ORPHANS struct orphan *orphans = orphans_find(checkup->pin_root);
	AUTO_FREE char *parts = orphans_describe(orphans);

	if (parts)
		checkup_find(checkup, LEVEL_WARN, KIND_orphaned, NULL,
			     "an earlier instance has left orphans that no pin leads to: %s",
			     parts);
}

static void check_reseeding(struct checkup *checkup)
{
	const struct instance *instance = checkup->instance;
	const char *setting;
	struct link pacer;

	if (!instance_is_local(instance) ||
	    link_by_name(instance->maps.manifest->pacer_ifname, &pacer))
		return;
	setting = pacer_changed_seed_setting(instance);
	if (setting)
		checkup_find(
			checkup, LEVEL_WARN, KIND_no_reseeding, NULL,
			"net.ipv6.conf.%s.%s has been changed, so the pacer will stop for good if it loses its token",
			pacer.name, setting);
}

static void check_pacer(struct checkup *checkup)
{
	const struct fp_config *config = checkup->instance->maps.config;

	vec_for_each(stall, &checkup->snapshot.stalls)
		checkup_take(checkup, &(struct finding){ .level = LEVEL_FAIL,
							 .kind = KIND_probing_stalled,
							 .message = stall->message,
							 .next_step = stall->cure,
							 .port = stall->port });
	for (const struct fp_lane *lane = config->lanes; lane < config->lanes + FP_MAX_LANES;
	     lane++)
		if (lane->count && lane->period > lane->planned_period) {
			checkup_find(
				checkup, LEVEL_INFO, KIND_over_budget, NULL,
				"the plan is over the pacer's budget, so some paths are probed only every %s",
				format_duration(lane->period * config->interval_ns).text);
			break;
		}
	if (config->pacer_ifindex && config->pacer_cpu < 0)
		checkup_find(checkup, LEVEL_INFO, KIND_pacer_unpinned, NULL,
			     "the pacer runs on CPU %u only by chance, and may share it with a job",
			     checkup->instance->maps.pacer->cpu);
}

void check_system(struct checkup *checkup)
{
	check_privileges(checkup);
	check_bpffs(checkup);
	if (checkup->privileged) {
		check_kernel(checkup);
		check_orphans(checkup);
	}
	if (checkup->instance) {
		check_pacer(checkup);
		check_reseeding(checkup);
	}
}
