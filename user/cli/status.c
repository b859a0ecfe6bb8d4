// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/status.h"

#include "user/cli/commands.h"
#include "user/render/json/status.h"
#include "user/render/text/status.h"

static int run(const struct invocation *call)
{
	AUTO_INSTANCE struct instance *instance = NULL;
	AUTO_STATUS struct status status = {};
	int err = instance_open(call->pin_root, &instance);

	if (err == -ENOENT)
		status.orphans = status_orphans(call->pin_root, &status.arena);
	if (status.orphans) {
		error_clear();
		return fail_system(err, "nothing is pinned at %s, but %s", call->pin_root,
				   status.orphans);
	}
	if (!err)
		err = status_collect(instance, &status);
	if (err)
		return err;
	status_diagnose(instance, &status);
	instance_close(&instance);
	if (call->json)
		status_write(&status);
	else
		status_print(&status);
	return status.diagnosis.stalls.count ? EXIT_FINDINGS : EXIT_CLEAN;
}

const struct command status_command = {
	.name = "status",
	.summary = "show modes, rates, the pacer's health, and packets by reason",
	.examples = EXAMPLES("fabprobe status", "fabprobe status --json | jq .pacer"),
	.run = run,
};
