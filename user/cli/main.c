// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "user/cli/commands.h"
#include "user/fabric/plan/plan.h"
#include "user/fabric/topology.h"
#include "user/lib/output/json.h"
#include "user/lib/output/progress.h"
#include "user/lib/output/table.h"
#include "user/model/snapshot.h"

#ifdef __clang__
#define COMPILER __VERSION__
#else
#define COMPILER "gcc " __VERSION__
#endif

static const struct command *const commands[] = {
	&demo_command,	   &lab_command,      &discover_command,
	&import_command,   &generate_command, &plan_command,
	&attach_command,   &detach_command,   &status_command,
	&report_command,   &top_command,      &snapshot_command,
	&metrics_command,  &job_command,      &incidents_command,
	&drain_command,	   &undrain_command,  &denylist_command,
	&ping_command,	   &trace_command,    &accept_command,
	&flows_command,	   &tail_command,     &replay_command,
	&dump_command,	   &doctor_command,   &nics_command,
	&links_command,	   &export_command,   &routes_command,
	&complete_command, &manual_command,   NULL,
};

static void show_version(bool as_json)
{
	struct json json;

	if (!as_json) {
		say("fabprobe %s (topology %d, plan %d, snapshot %d, map layout %d)",
		    FABPROBE_VERSION, TOPOLOGY_VERSION, PLAN_VERSION, SNAPSHOT_VERSION,
		    FP_LAYOUT_VERSION);
		say("Built%s%s by %s, with %s.", FABPROBE_COMMIT[0] ? " from " : "",
		    FABPROBE_COMMIT, COMPILER,
		    FABPROBE_SWITCHES[0] ? FABPROBE_SWITCHES : "every feature");
		return;
	}
	json = json_begin(stdout);
	json_text(&json, "version", FABPROBE_VERSION);
	json_text(&json, "commit", FABPROBE_COMMIT[0] ? FABPROBE_COMMIT : NULL);
	json_text(&json, "compiler", COMPILER);
	json_text(&json, "switches", FABPROBE_SWITCHES);
	json_count(&json, "topology_version", TOPOLOGY_VERSION);
	json_count(&json, "plan_version", PLAN_VERSION);
	json_count(&json, "snapshot_version", SNAPSHOT_VERSION);
	json_count(&json, "layout_version", FP_LAYOUT_VERSION);
	json_end(&json);
}

static const struct command fabprobe = {
	.name = "fabprobe",
	.summary = "link probing and RoCE telemetry for AI fabrics, run by the kernel",
	.examples =
		EXAMPLES("sudo fabprobe demo", "fabprobe attach -t fabric.yaml",
			 "pdsh -w gpu[001-512] fabprobe snapshot --chunked | fabprobe report -"),
	.subcommands = commands,
	.version = show_version,
};

/* systemd and some other parents ignore the signal, and then `tail | head` would never end. */
static void die_with_the_reader(void)
{
	sigset_t signals;

	signal(SIGPIPE, SIG_DFL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGPIPE);
	sigprocmask(SIG_UNBLOCK, &signals, NULL);
}

/*
 * A file that we open must not take the place of a standard stream that our parent has closed.
 * Writing to stdout still fails, as it should, and messages are thrown away.
 */
static void fill_closed_streams(void)
{
	static const int modes[] = { O_WRONLY, O_RDONLY, O_WRONLY };

	for (int fd = 0; fd < (int)ARRAY_SIZE(modes); fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", modes[fd]) != fd)
			exit(EXIT_REFUSED);
}

int main(int argc, char **argv)
{
	int result;

	fill_closed_streams();
	die_with_the_reader();
	progress_allow();
	result = command_run(&fabprobe, argc, argv);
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
