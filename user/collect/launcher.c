// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/launcher.h"

#include <fcntl.h>

#include "user/collect/files.h"
#include "user/lib/shell.h"
#include "user/lib/stop.h"

/* A large fleet's snapshots take gigabytes, so they go to a file and not to memory. */
static int run_into(const char *command, uint64_t timeout_ns, int output, char **failure)
{
	AUTO_CLOSE int input = open("/dev/null", O_RDONLY | O_CLOEXEC);
	CLEANUP(arena_free) struct arena arena = {};
	const char *why;

	if (input < 0)
		return fail_errno("cannot open /dev/null");
	stop_catch();
	why = shell_run(&(struct shell_command){ .line = command,
						 .input = input,
						 .output = output,
						 .timeout_ns = timeout_ns },
			&arena);
	stop_release();
	if (why)
		*failure = xasprintf("the command of --gather %s", why);
	return 0;
}

int launcher_gather(const char *command, uint64_t timeout_ns, const struct snapshot_sink *sink,
		    char **failure)
{
	const char *folder = getenv("TMPDIR");
	AUTO_FREE char *name = xasprintf("%s/fabprobe-XXXXXX", folder ? folder : "/var/tmp");
	AUTO_CLOSE int output = mkostemp(name, O_CLOEXEC | O_APPEND);
	AUTO_FREE char *path = NULL;
	int err;

	if (output < 0)
		return fail_errno("cannot make %s for the output of --gather", name);
	unlink(name);
	path = xasprintf("/proc/self/fd/%d", output);
	err = run_into(command, timeout_ns, output, failure);
	return err ? err : snapshots_gather(path, sink);
}
