// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Takes the place of routes.c in a build with ROUTES=no. */
#include "user/cli/commands.h"

static int run(const struct invocation *call)
{
	return fail_system(-EOPNOTSUPP,
			   "this fabprobe was built with ROUTES=no; read BMP with a full build");
}

const struct command routes_command = {
	.name = "routes",
	.summary = "read BMP; left out of this build",
	.operands = "[CAPTURE]",
	.max_operands = ANY_NUMBER,
	.examples = EXAMPLES("make ROUTES=yes"),
	.run = run,
};
