// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/text/status.h"

#include "user/cli/commands.h"

static int run(const struct invocation *call)
{
	AUTO_INSTANCE struct instance *instance = NULL;
	int err = instance_open(call->pin_root, &instance);

	if (err)
		return err;
	return call->json ? status_write(instance) : status_print(instance);
}

const struct command status_command = {
	.name = "status",
	.summary = "show modes, rates, the pacer's health, and packets by reason",
	.examples = EXAMPLES("fabprobe status", "fabprobe status --json | jq .pacer"),
	.run = run,
};
