// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * What the shells' completion scripts ask. The answer's first line is what the shell should offer
 * of its own: files, folders, interfaces, hosts, commands or nothing. Each further line is a word
 * to offer, a tab and its help.
 */
#include <stdio.h>
#include <string.h>

#include "user/cli/commands.h"

/* Where the words before the cursor have led. */
struct place {
	const struct command *command;
	const struct option *awaiting; /* the option whose value comes next */
	size_t operand_count;
	bool options_over;
};

static void step(struct place *place, const char *word)
{
	const struct command *below = command_find(place->command, word);

	if (TAKE(place->awaiting, NULL))
		return;
	if (!place->options_over && !strcmp(word, "--")) {
		place->options_over = true;
	} else if (!place->options_over && word[0] == '-' && word[1]) {
		const struct option *option = command_find_option(place->command, word);

		if (option && option->type != OPTION_FLAG && !option_attached_value(word))
			place->awaiting = option;
	} else if (below) {
		place->command = below;
	} else if (!place->command->subcommands || strcmp(word, "help") != 0) {
		place->operand_count++;
		place->options_over |= place->command->passes_rest && place->operand_count >= 2;
	}
}

/* Chooses what the shell should offer, from the help's name for an argument or the operands. */
static const char *kind_of(const char *argument)
{
	static const char *const kinds[][2] = {
		{ "FILE", "files" },	   { "CAPTURE", "files" }, { "SNAPSHOT", "files" },
		{ "RESULT", "files" },	   { "DIR", "folders" },   { "IF", "interfaces" },
		{ "COMMAND", "commands" }, { "HOST[", "hosts" },
	};

	argument += argument[0] == '[';
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strncmp(argument, kinds[i][0], strlen(kinds[i][0])))
			return kinds[i][1];
	return "nothing";
}

static void offer(const char *typed, const char *word, const char *help)
{
	if (!strncmp(word, typed, strlen(typed)))
		printf("%s\t%s\n", word, help);
}

static void offer_values(const struct option *option, const char *typed)
{
	AUTO_FREE char *choices = option->type == OPTION_CHOICE ? xstrdup(option->argument) : NULL;

	puts(option->argument ? kind_of(option->argument) : "nothing");
	for (char *rest = choices, *choice; (choice = strsep(&rest, "|"));)
		offer(typed, choice, "");
}

static void offer_options(const struct command *command, const char *typed)
{
	const struct option *option =
		strchr(typed, '=') ? command_find_option(command, typed) : NULL;

	if (option) {
		offer_values(option, strchr(typed, '=') + 1);
		return;
	}
	puts("nothing");
	for_each_option(option, command) {
		AUTO_FREE char *word = xasprintf("--%s", option->name);

		offer(typed, word, option->help);
	}
}

static void offer_operands(const struct place *place, const char *typed)
{
	const struct command *command = place->command;

	if (command->passes_rest && place->operand_count)
		puts(place->operand_count == 1 ? "commands" : "files");
	else
		puts(command->operands ? kind_of(command->operands) : "nothing");
	for_each_subcommand(each, command)
		if (!place->operand_count)
			offer(typed, (*each)->name, (*each)->summary);
}

static int run(const struct invocation *call)
{
	const char *typed = call->operands[call->operand_count - 1];
	struct place place = { call->root };
	bool wants_operand;

	for (size_t i = 0; i + 1 < call->operand_count; i++)
		step(&place, call->operands[i]);
	wants_operand =
		place.command->subcommands || place.operand_count < place.command->max_operands;
	if (place.awaiting)
		offer_values(place.awaiting, typed);
	else if (!place.options_over && (typed[0] == '-' || !wants_operand))
		offer_options(place.command, typed);
	else
		offer_operands(&place, typed);
	return 0;
}

const struct command complete_command = {
	.name = "complete",
	.summary = "list what the last of these words could become, for a shell",
	.operands = "-- WORD...",
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.unlisted = true,
	.examples = EXAMPLES("fabprobe complete -- attach --mode n"),
	.run = run,
};
