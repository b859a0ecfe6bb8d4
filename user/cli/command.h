/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Commands are tables, from which parsing, checking and help all derive. */
#pragma once

#include "user/lib/units.h"
#include "user/lib/vec.h"

enum option_type {
	OPTION_FLAG,	 /* bool */
	OPTION_TEXT,	 /* const char * */
	OPTION_TEXTS,	 /* texts_t; may be repeated */
	OPTION_COUNT,	 /* uint64_t, as are the next three */
	OPTION_DURATION, /* nanoseconds */
	OPTION_SPEED,
	OPTION_MOMENT,	 /* wall-clock milliseconds */
	OPTION_FRACTION, /* double */
	OPTION_CHOICE,	 /* uint64_t: the position in `argument`, which reads "a|b|c" */
};

typedef VEC(const char *) texts_t;

struct option {
	const char *name;
	const char *argument; /* its name in the help */
	enum option_type type;
	void *value;
	const char *help;
	char letter;
	uint64_t min, max; /* of a count, a duration, or a fraction in percent; none if max is 0 */
};

/* A row of a table of options. The rest of its fields are given by name. */
#define OPTION(name_, type_, value_, ...)                                  \
	{                                                                  \
		.name = name_, .type = type_, .value = value_, __VA_ARGS__ \
	}

struct invocation {
	char **operands;
	size_t operand_count;
	const char *pin_root;
	bool json;
	const struct command *root;
};

#define ANY_NUMBER SIZE_MAX

/* Tables of options and of commands end with an empty entry. */
struct command {
	const char *name;
	const char *summary;
	const char *operands; /* for the help */
	size_t min_operands, max_operands;
	bool passes_rest; /* options after the second operand are another program's */
	bool unlisted;	  /* for other programs: not in the help, the manual or completions */
	const struct option *options;
	const struct option *more_options; /* a table shared with other commands */
	const char *const *examples;
	/* Returns an exit status, or a negative errno after recording the error. */
	int (*run)(const struct invocation *call);
	const struct command *const *subcommands;
	void (*version)(bool json); /* of the root alone */
};

#define EXAMPLES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Finds the subcommand that the arguments name, parses the rest and runs it. */
int command_run(const struct command *root, int argc, char **argv);

/* A command's own options, then its shared ones, then those of every command; NULL past them. */
const struct option *command_option(const struct command *command, size_t index);
#define for_each_option(option, command) \
	for (size_t index_ = 0; ((option) = command_option(command, index_)); index_++)
/* Skips the unlisted ones. */
#define for_each_subcommand(each, parent)                                                      \
	for (const struct command *const *each = (parent)->subcommands; each && *each; each++) \
		if (!(*each)->unlisted)

/* The option that a word such as "--node", "--node=h1" or "-t" names, or NULL. */
const struct option *command_find_option(const struct command *command, const char *word);
/* The value that such a word carries itself, or NULL. */
const char *option_attached_value(const char *word);
const struct command *command_find(const struct command *parent, const char *name);
/* The least or the most that an option with a range takes. */
struct short_text option_bound(const struct option *option, uint64_t bound);
