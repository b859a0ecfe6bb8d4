// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/lib/shell.h"

#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

#include "loader/base/clock.h"
#include "user/lib/stop.h"
#include "user/lib/units.h"

#define POLL_NS (5 * FP_NS_PER_MS)

/* Returns an errno. */
static int spawn(const struct shell_command *command, pid_t *child)
{
	char *argv[] = { "sh", "-c", (char *)command->line, NULL };
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t restored;
	int err;

	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, command->input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&files, command->output, STDOUT_FILENO);
	posix_spawnattr_init(&attributes);
	sigemptyset(&restored);
	sigaddset(&restored, SIGPIPE);
	posix_spawnattr_setsigdefault(&attributes, &restored);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
	err = posix_spawn(child, "/bin/sh", &files, &attributes, argv, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&files);
	return err;
}

const char *shell_run(const struct shell_command *command, struct arena *arena)
{
	uint64_t deadline_ns = monotonic_ns() + command->timeout_ns;
	int status = 0, err;
	pid_t child = 0;

	/* If our parent left this ignored, no command would have an exit status. */
	signal(SIGCHLD, SIG_DFL);
	err = spawn(command, &child);
	if (err || !child)
		return arena_printf(arena, "could not start: %s", strerror(err));
	while (!waitpid(child, &status, WNOHANG)) {
		if (monotonic_ns() > deadline_ns || stop_requested()) {
			kill(-child, SIGKILL);
			waitpid(child, NULL, 0);
			if (stop_requested())
				return "was interrupted";
			return arena_printf(arena, "was killed after %s",
					    format_duration(command->timeout_ns).text);
		}
		sleep_ns(POLL_NS);
	}
	if (WIFSIGNALED(status))
		return arena_printf(arena, "died of signal %d", WTERMSIG(status));
	return status ? arena_printf(arena, "exited with status %d", WEXITSTATUS(status)) : NULL;
}
