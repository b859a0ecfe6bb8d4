// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/cli/command.h"

#include <stdio.h>
#include <string.h>

#include "loader/clock.h"
#include "loader/pin_root.h"
#include "user/util/moment.h"
#include "user/util/names.h"
#include "user/util/units.h"

static struct {
	const char *pin_root;
	bool json, help, version;
} common;

const struct option common_options[] = {
	{ "json", NULL, OPTION_FLAG, &common.json, "print JSON" },
	{ "pin-root", "DIR", OPTION_TEXT, &common.pin_root,
	  "the instance's folder on a bpffs (default $FABPROBE_PIN_ROOT, or /sys/fs/bpf/fabprobe)" },
	{ "help", NULL, OPTION_FLAG, &common.help, "show this help", 'h' },
	{ "version", NULL, OPTION_FLAG, &common.version,
	  "show the release and its format versions" },
	{},
};

struct parser {
	const struct command *command;
	char path[64];
	char **next;
	VEC(char *) operands;
};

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

static int set_option(const struct option *option, const char *text)
{
	struct short_text (*format)(uint64_t) =
		option->type == OPTION_COUNT ? format_count : format_duration;
	const char *expected = parse_value(option, text);

	if (expected)
		return fail_input("--%s is \"%s\"; write %s", option->name, text, expected);
	if (option->max && option->type == OPTION_FRACTION) {
		double percent = 100 * *(double *)option->value;

		if (percent >= (double)option->min && percent <= (double)option->max)
			return 0;
		return fail_input("--%s is %s; it must be from %s%% to %s%%", option->name, text,
				  format_count(option->min).text, format_count(option->max).text);
	}
	if (option->max &&
	    (*(uint64_t *)option->value < option->min || *(uint64_t *)option->value > option->max))
		return fail_input("--%s is %s; it must be from %s to %s", option->name, text,
				  format(option->min).text, format(option->max).text);
	return 0;
}

/* Names must be exact: an abbreviation that works today would break when an option is added. */
static int find_option(const struct parser *parser, const char *word, const struct option **found)
{
	const struct option *tables[] = { parser->command->options, parser->command->more_options,
					  common_options };
	bool is_long = word[1] == '-';
	AUTO_FREE char *name = xstrdup(word + 1 + is_long);
	struct suggestion suggestion = { .typed = name };

	name[strcspn(name, "=")] = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		for (*found = tables[i]; *found && (*found)->name; (*found)++) {
			if (is_long ? !strcmp(name, (*found)->name) : word[1] == (*found)->letter)
				return 0;
			suggestion_offer(&suggestion, (*found)->name);
		}
	if (suggestion.best)
		return fail_input("`%s` has no option %s; did you mean --%s?", parser->path, word,
				  suggestion.best);
	return fail_input("`%s` has no option %s; see `%s --help`", parser->path, word,
			  parser->path);
}

static int take_option(struct parser *parser, const char *word)
{
	const char *attached = word[1] == '-' ? strchr(word, '=') : word[2] ? word + 1 : NULL;
	const struct option *option;
	int err = find_option(parser, word, &option);

	if (err)
		return err;
	if (option->type == OPTION_FLAG) {
		*(bool *)option->value = true;
		return attached ? fail_input("--%s takes no value", option->name) : 0;
	}
	if (!attached && !*parser->next)
		return fail_input("--%s needs a value: %s", option->name, option->argument);
	return set_option(option, attached ? attached + 1 : *parser->next++);
}

static int enter_subcommand(struct parser *parser, const char *word)
{
	struct suggestion suggestion = { .typed = word };
	size_t len = strlen(parser->path);

	if (!strcmp(word, "help")) {
		common.help = true;
		return 0;
	}
	for (const struct command *const *each = parser->command->subcommands; *each; each++) {
		if (!strcmp(word, (*each)->name)) {
			parser->command = *each;
			snprintf(parser->path + len, sizeof(parser->path) - len, " %s", word);
			return 0;
		}
		suggestion_offer(&suggestion, (*each)->name);
	}
	if (suggestion.best)
		return fail_input("`%s` has no command \"%s\"; did you mean `%s`?", parser->path,
				  word, suggestion.best);
	return fail_input("`%s` has no command \"%s\"; see `%s --help`", parser->path, word,
			  parser->path);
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
		command_version();
		return EXIT_CLEAN;
	}
	if (common.help || !command->run) {
		command_help(command, parser->path);
		return common.help ? EXIT_CLEAN : EXIT_BAD_INPUT;
	}
	if (count < command->min_operands)
		return fail_input("`%s` needs %s; see `%s --help`", parser->path, command->operands,
				  parser->path);
	if (count > command->max_operands)
		return fail_input("`%s` does not take \"%s\"; see `%s --help`", parser->path,
				  parser->operands.items[command->max_operands], parser->path);
	vec_push(&parser->operands, NULL);
	return command->run(&(struct invocation){ parser->operands.items, count,
						  pin_root_choose(common.pin_root), common.json });
}

int command_run(const struct command *root, int argc, char **argv)
{
	struct parser parser = { .command = root, .next = argv + (argc > 0) };
	int result;

	COPY_TEXT(parser.path, root->name);
	result = parse(&parser);
	if (!result)
		result = dispatch(&parser);
	vec_free(&parser.operands);
	return result;
}
