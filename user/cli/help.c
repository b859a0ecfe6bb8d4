// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/cli/command.h"
#include "user/output/table.h"
#include "user/plan/plan.h"
#include "user/snapshot/snapshot.h"

static void add_options(struct table *table, const struct option *option)
{
	for (; option && option->name; option++) {
		char letter[] = { '-', option->letter, ',', '\0' };

		table_printf(table, "  %-3s --%s %s", option->letter ? letter : "", option->name,
			     option->argument ? option->argument : "");
		table_text(table, option->help);
	}
}

void command_help(const struct command *command, const char *path)
{
	struct table table = TABLE("", "");

	say("%s: %s", path, command->summary);
	say_blank();
	say("Usage: %s %s%s%s", path, command->subcommands ? "COMMAND [OPTION]..." : "[OPTION]...",
	    command->operands ? " " : "", command->operands ? command->operands : "");
	say_blank();
	for (const struct command *const *each = command->subcommands; each && *each; each++) {
		table_printf(&table, "  %s", (*each)->name);
		table_text(&table, (*each)->summary);
	}
	if (!command->subcommands) {
		add_options(&table, command->options);
		add_options(&table, command->more_options);
		add_options(&table, common_options);
	}
	table_print(&table);

	if (command->examples)
		say_blank();
	for (const char *const *example = command->examples; example && *example; example++)
		say("%s %s", example == command->examples ? "Examples:" : "         ", *example);
	if (command->subcommands) {
		say_blank();
		say("`%s COMMAND --help` tells more.", path);
	}
}

void command_version(void)
{
	say("fabprobe %s (topology %d, plan %d, snapshot %d, map layout %d)", FABPROBE_VERSION,
	    TOPOLOGY_VERSION, PLAN_VERSION, SNAPSHOT_VERSION, FP_LAYOUT_VERSION);
}
