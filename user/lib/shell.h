/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Runs an operator's command line in `sh`, in a process group of its own and with a deadline. */
#pragma once

#include "user/lib/arena.h"

struct shell_command {
	const char *line;
	int input, output; /* its stdin and stdout */
	uint64_t timeout_ns;
};

/*
 * Returns NULL, or what went wrong, as in "exited with status 1". The whole group is killed at the
 * deadline, and on a signal that stop_catch() has caught.
 */
const char *shell_run(const struct shell_command *command, struct arena *arena);
