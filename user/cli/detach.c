// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/attach/detach.h"
#include "user/cli/commands.h"
#include "user/lib/output/json.h"

static bool force;

static int run(const struct invocation *call)
{
	int absent = detach(call->pin_root, force);
	struct json json;

	if (absent < 0)
		return absent;
	/* This is no error, so that a stop script can always call it. */
	if (absent)
		notice("nothing is attached at %s", call->pin_root);
	if (call->json) {
		json = json_begin(stdout);
		json_bool(&json, "detached", !absent);
		json_end(&json);
	}
	return 0;
}

static const struct option options[] = {
	OPTION("force", OPTION_FLAG, &force,
	       .help = "also remove orphans, and unpin an instance whose network namespace is gone"),
	{},
};

const struct command detach_command = {
	.name = "detach",
	.summary = "remove all that `attach` made, and nothing else",
	.options = options,
	.examples = EXAMPLES("fabprobe detach"),
	.run = run,
};
