// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/cli/command.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "loader/base/clock.h"
#include "loader/instance/pin_root.h"
#include "user/cli/help.h"
#include "user/lib/moment.h"
#include "user/lib/names.h"

static struct {
	const char *pin_root;
	bool json, help, version;
} common;

static const struct option common_options[] = {
	OPTION("json", OPTION_FLAG, &common.json, .help = "print JSON"),
	OPTION("pin-root", OPTION_TEXT, &common.pin_root, .argument = "DIR",
	       .help = "the instance's folder on a bpffs (default $FABPROBE_PIN_ROOT, or /sys/fs/bpf/fabprobe)"),
	OPTION("help", OPTION_FLAG, &common.help, .letter = 'h', .help = "show this help"),
	OPTION("version", OPTION_FLAG, &common.version,
	       .help = "show the release, the build and the format versions"),
	{},
};

struct parser {
	const struct command *root, *command;
	char path[64];
	char **next;
	VEC(char *) operands;
};

const struct option *command_option(const struct command *command, size_t index)
{
	const struct option *tables[] = { command->options, command->more_options, common_options };

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		for (const struct option *option = tables[i]; option && option->name; option++)
			if (!index--)
				return option;
	return NULL;
}

/* Names must be exact: an abbreviation that works today would break when an option is added. */
const struct option *command_find_option(const struct command *command, const char *word)
{
	const struct option *option;

	for_each_option(option, command) {
		size_t len = strlen(option->name);

		if (word[1] != '-' ?
			    word[1] && word[1] == option->letter :
			    strcspn(word + 2, "=") == len && !strncmp(word + 2, option->name, len))
			return option;
	}
	return NULL;
}

const char *option_attached_value(const char *word)
{
	if (word[1] != '-')
		return word[2] ? word + 2 : NULL;
	return strchr(word, '=') ? strchr(word, '=') + 1 : NULL;
}

const struct command *command_find(const struct command *parent, const char *name)
{
	for (const struct command *const *each = parent->subcommands; each && *each; each++)
		if (!strcmp(name, (*each)->name))
			return *each;
	return NULL;
}

struct short_text option_bound(const struct option *option, uint64_t bound)
{
	struct short_text percent;

	if (option->type != OPTION_FRACTION)
		return option->type == OPTION_COUNT ? format_count(bound) : format_duration(bound);
	snprintf(percent.text, sizeof(percent.text), "%u%%", (unsigned int)bound);
	return percent;
}

static const char *parse_choice(const char *text, const char *choices, uint64_t *position)
{
	const char *choice = choices;

	for (*position = 0; *choice; (*position)++) {
		size_t len = strcspn(choice, "|");

		if (len == strlen(text) && !strncasecmp(choice, text, len))
			return NULL;
		choice += len + (choice[len] == '|');
	}
	return choices;
}

static const char *parse_value(const struct option *option, const char *text)
{
	switch (option->type) {
	case OPTION_COUNT:
		return parse_count(text, option->value);
	case OPTION_DURATION:
		return parse_duration(text, option->value);
	case OPTION_SPEED:
		return parse_speed(text, option->value);
	case OPTION_MOMENT:
		return parse_moment(text, wall_ns() / FP_NS_PER_MS, option->value);
	case OPTION_FRACTION:
		return parse_fraction(text, option->value);
	case OPTION_CHOICE:
		return parse_choice(text, option->argument, option->value);
	case OPTION_TEXTS:
		vec_push((texts_t *)option->value, text);
		break;
	default:
		*(const char **)option->value = text;
	}
	return text[0] ? NULL : option->argument;
}

static bool is_in_range(const struct option *option)
{
	double percent;

	if (option->type != OPTION_FRACTION)
		return *(uint64_t *)option->value >= option->min &&
		       *(uint64_t *)option->value <= option->max;
	percent = 100 * *(double *)option->value;
	return percent >= (double)option->min && percent <= (double)option->max;
}

static int set_option(const struct option *option, const char *text)
{
	const char *expected = parse_value(option, text);

	if (expected)
		return fail_input("--%s is \"%s\"; write %s", option->name, text, expected);
	if (option->max && !is_in_range(option))
		return fail_input("--%s is %s; it must be from %s to %s", option->name, text,
				  option_bound(option, option->min).text,
				  option_bound(option, option->max).text);
	return 0;
}

/* A word that was cut short is a worse guess than any typo. */
static void offer(struct suggestion *suggestion, const char *word)
{
	size_t len = strlen(suggestion->typed);

	suggestion_offer(suggestion, word);
	if (!suggestion->best && len >= 3 && !strncasecmp(suggestion->typed, word, len)) {
		suggestion->best = word;
		suggestion->distance = INT_MAX;
	}
}

static int refuse_option(const struct parser *parser, const char *word)
{
	AUTO_FREE char *name = xstrdup(word + strspn(word, "-"));
	struct suggestion suggestion = { .typed = name };
	const struct option *option;

	name[strcspn(name, "=")] = '\0';
	for_each_option(option, parser->command)
		offer(&suggestion, option->name);
	if (suggestion.best)
		return fail_input("`%s` has no option %s; did you mean --%s?", parser->path, word,
				  suggestion.best);
	return fail_input("`%s` has no option %s; see `%s --help`", parser->path, word,
			  parser->path);
}

static int take_option(struct parser *parser, const char *word)
{
	const struct option *option = command_find_option(parser->command, word);
	const char *attached = option_attached_value(word);

	/* "-topology" is a slip, not -t with the file "opology". */
	if (!option || (word[1] != '-' && !strcmp(word + 1, option->name)))
		return refuse_option(parser, word);
	if (option->type == OPTION_FLAG) {
		*(bool *)option->value = true;
		return attached ? fail_input("--%s takes no value", option->name) : 0;
	}
	if (!attached && !*parser->next)
		return fail_input("--%s needs a value: %s", option->name, option->argument);
	return set_option(option, attached ? attached : *parser->next++);
}

static int refuse_command(const struct parser *parser, const char *word)
{
	struct suggestion suggestion = { .typed = word };
	const struct command *below = NULL;
	AUTO_FREE char *meant = NULL;

	for_each_subcommand(each, parser->command) {
		offer(&suggestion, (*each)->name);
		below = command_find(*each, word) ? *each : below;
	}
	if (below)
		meant = xasprintf("%s %s", below->name, word);
	else if (command_find(parser->root, word))
		meant = xasprintf("%s %s", parser->root->name, word);
	else if (!strcmp(word, "version"))
		meant = xstrdup("--version");
	if (meant || suggestion.best)
		return fail_input("`%s` has no command \"%s\"; did you mean `%s`?", parser->path,
				  word, meant ? meant : suggestion.best);
	return fail_input("`%s` has no command \"%s\"; see `%s --help`", parser->path, word,
			  parser->path);
}

static int enter_subcommand(struct parser *parser, const char *word)
{
	const struct command *found = command_find(parser->command, word);
	size_t len = strlen(parser->path);

	if (!strcmp(word, "help")) {
		common.help = true;
		return 0;
	}
	if (!found)
		return refuse_command(parser, word);
	parser->command = found;
	snprintf(parser->path + len, sizeof(parser->path) - len, " %s", word);
	return 0;
}

static int parse(struct parser *parser)
{
	bool options_over = false;
	int err = 0;

	while (*parser->next && !err) {
		char *word = *parser->next++;

		options_over |= parser->command->passes_rest && parser->operands.count >= 2;
		if (!options_over && !strcmp(word, "--"))
			options_over = true;
		else if (!options_over && word[0] == '-' && word[1])
			err = take_option(parser, word);
		else if (parser->command->subcommands)
			err = enter_subcommand(parser, word);
		else
			vec_push(&parser->operands, word);
	}
	return err;
}

static int dispatch(struct parser *parser)
{
	const struct command *command = parser->command;
	size_t count = parser->operands.count;

	if (common.version) {
		parser->root->version(common.json);
		return EXIT_CLEAN;
	}
	if (common.help || !command->run) {
		help_print(command, parser->path);
		return common.help ? EXIT_CLEAN : EXIT_BAD_INPUT;
	}
	if (count < command->min_operands)
		return fail_input("`%s` needs %s; see `%s --help`", parser->path, command->operands,
				  parser->path);
	if (count > command->max_operands)
		return fail_input("`%s` does not take \"%s\"; see `%s --help`", parser->path,
				  parser->operands.items[command->max_operands], parser->path);
	vec_push(&parser->operands, NULL);
	return command->run(&(struct invocation){
		.operands = parser->operands.items,
		.operand_count = count,
		.pin_root = pin_root_choose(common.pin_root),
		.json = common.json,
		.root = parser->root,
	});
}

int command_run(const struct command *root, int argc, char **argv)
{
	struct parser parser = { .root = root, .command = root, .next = argv + (argc > 0) };
	int result;

	COPY_TEXT(parser.path, root->name);
	result = parse(&parser);
	if (!result)
		result = dispatch(&parser);
	vec_free(&parser.operands);
	return result;
}
