// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/cli/help.h"

#include "user/lib/output/table.h"

char *help_arguments(const struct command *command)
{
	return xasprintf("%s[OPTION]...%s%s", command->subcommands ? "COMMAND " : "",
			 command->operands ? " " : "", command->operands ? command->operands : "");
}

static void add_options(struct table *table, const struct command *command)
{
	const struct option *option;

	for_each_option(option, command) {
		char letter[] = { '-', option->letter, ',', '\0' };

		table_printf(table, "  %-3s --%s %s", option->letter ? letter : "", option->name,
			     option->argument ? option->argument : "");
		table_text(table, option->help);
	}
}

void help_print(const struct command *command, const char *path)
{
	AUTO_FREE char *arguments = help_arguments(command);
	struct table table = TABLE("", "");

	say("%s: %s", path, command->summary);
	say_blank();
	say("Usage: %s %s", path, arguments);
	say_blank();
	for_each_subcommand(each, command) {
		table_printf(&table, "  %s", (*each)->name);
		table_text(&table, (*each)->summary);
	}
	if (!command->subcommands)
		add_options(&table, command);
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
