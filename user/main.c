// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <stdio.h>
#include <string.h>

#include "user/cli/commands.h"

static const struct command *const commands[] = {
	&demo_command,	  &lab_command,	     &import_command, &generate_command, &plan_command,
	&attach_command,  &detach_command,   &status_command, &report_command,	 &snapshot_command,
	&metrics_command, &denylist_command, &ping_command,   &trace_command,	 &accept_command,
	&flows_command,	  &tail_command,     &replay_command, &dump_command,	 &doctor_command,
	&nics_command,	  &export_command,   &routes_command, &top_command,	 NULL,
};

static const struct command fabprobe = {
	.name = "fabprobe",
	.summary = "link probing and RoCE telemetry for AI fabrics, run by the kernel",
	.subcommands = commands,
};

int main(int argc, char **argv)
{
	int result = command_run(&fabprobe, argc, argv);

	if (result >= 0 && (fflush(stdout) || ferror(stdout))) {
		error_clear();
		result = fail_errno("cannot write to stdout");
	}
	if (result >= 0)
		return result;
	fflush(stdout);
	notice("%s", error_message() ? error_message() : strerror(-result));
	return error_message() ? (int)error_status() : EXIT_REFUSED;
}
