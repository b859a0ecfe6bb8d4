// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* `lab`, and those of its subcommands that are a few lines each. */
#include "user/tools/lab/lab.h"

#include <sched.h>
#include <string.h>

#include "loader/net/netns.h"
#include "user/cli/commands.h"
#include "user/cli/shared.h"

const char *lab_name;
const struct option lab_options[] = {
	OPTION("lab", OPTION_TEXT, &lab_name, .argument = "NAME",
	       .help = "which lab (default $FABPROBE_LAB, or \"lab\")"),
	{},
};

static int run_down(const struct invocation *call)
{
	AUTO_LAB struct lab lab = {};
	int result = lab_init(&lab, lab_name);

	if (!result)
		result = lab_down(&lab);
	if (result > 0)
		notice("no lab named %s is up", lab.name);
	return MIN(result, 0);
}

static const struct command down_command = {
	.name = "down",
	.summary = "remove the lab",
	.options = lab_options,
	.examples = EXAMPLES("fabprobe lab down"),
	.run = run_down,
};

/* So that `fabprobe` in the command, by name, is this very build. */
static void put_self_on_path(struct lab *lab)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	const char *path = getenv("PATH");

	if (self && path)
		setenv("PATH",
		       arena_printf(&lab->arena, "%.*s:%s", (int)(strrchr(self, '/') - self), self,
				    path),
		       true);
}

static int run_exec(const struct invocation *call)
{
	char *preferred = getenv("SHELL"), *shell[] = { preferred ? preferred : "/bin/sh", NULL };
	char **command = call->operand_count > 1 ? call->operands + 1 : shell;
	const char *name = call->operands[0];
	AUTO_LAB struct lab lab = {};
	uint32_t node = NONE;
	int err = lab_open(&lab, lab_name);

	if (!err)
		err = lab_find_node(&lab, name, &node);
	if (!err)
		err = netns_enter(lab_netns(&lab, node));
	if (err < 0)
		return err;
	/* Not a new /sys, as `ip netns exec` would mount: that hides the pins. */
	if (unshare(CLONE_NEWUTS) || sethostname(name, strnlen(name, 64)))
		return fail_errno("cannot take the host name %s", name);
	setenv("FABPROBE_LAB", lab.name, true);
	setenv("FABPROBE_PIN_ROOT", lab_pin_root(&lab, node), true);
	put_self_on_path(&lab);
	execvp(command[0], command);
	return fail_input("cannot run %s: %m", command[0]);
}

static const struct command exec_command = {
	.name = "exec",
	.summary =
		"run a command, or a shell, as a node: in its namespace, with its name and pin root",
	.operands = "NODE [COMMAND]...",
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.passes_rest = true,
	.options = lab_options,
	.examples = EXAMPLES("fabprobe lab exec h1 fabprobe report",
			     "fabprobe lab exec leaf1 tcpdump -ni swp1"),
	.run = run_exec,
};

static struct period period;

static int print_snapshot(void *context, const struct snapshot *snapshot)
{
	snapshot_write(snapshot, stdout);
	return 0;
}

static int run_snapshot(const struct invocation *call)
{
	AUTO_LAB struct lab lab = {};
	int err = lab_open(&lab, lab_name);

	return err ? err : lab_each_snapshot(&lab, &period, print_snapshot, NULL);
}

static const struct option options[] = {
	PERIOD_OPTIONS(period),
	{},
};

static const struct command snapshots_command = {
	.name = "snapshot",
	.summary = "print every host's snapshot, as pdsh would on a cluster",
	.options = options,
	.more_options = lab_options,
	.examples = EXAMPLES("fabprobe lab snapshot | fabprobe report -"),
	.run = run_snapshot,
};

static int run_topology(const struct invocation *call)
{
	AUTO_LAB struct lab lab = {};
	int err = lab_open(&lab, lab_name);

	if (!err)
		topology_write(lab.topology, call->json, stdout);
	return err;
}

static const struct command topology_command = {
	.name = "topology",
	.summary = "print the lab's topology",
	.options = lab_options,
	.examples = EXAMPLES("fabprobe lab topology > fabric.yaml"),
	.run = run_topology,
};

const struct command lab_command = {
	.name = "lab",
	.summary = "a fabric in network namespaces, to break and to watch",
	.examples = EXAMPLES("fabprobe lab up --leaves 4 --spines 2",
			     "fabprobe lab fault leaf2 spine1 --loss 1%",
			     "fabprobe lab snapshot | fabprobe report -", "fabprobe lab down"),
	.subcommands =
		(const struct command *const[]){
			&lab_up_command,
			&lab_fault_command,
			&lab_heal_command,
			&lab_traffic_command,
			&exec_command,
			&snapshots_command,
			&topology_command,
			&down_command,
			NULL,
		},
};
