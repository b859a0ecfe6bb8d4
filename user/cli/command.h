/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Commands are tables, from which parsing, checking and help all derive. */
#pragma once

#include "user/util/vec.h"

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

struct invocation {
	char **operands;
	size_t operand_count;
	const char *pin_root;
	bool json;
};

#define ANY_NUMBER SIZE_MAX

/* Tables of options and of commands end with an empty entry. */
struct command {
	const char *name;
	const char *summary;
	const char *operands; /* for the help */
	size_t min_operands, max_operands;
	bool passes_rest; /* options after the second operand are another program's */
	const struct option *options;
	const struct option *more_options; /* a table shared with other commands */
	const char *const *examples;
	/* Returns an exit status, or a negative errno after recording the error. */
	int (*run)(const struct invocation *call);
	const struct command *const *subcommands;
};

#define EXAMPLES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Finds the subcommand that the arguments name, parses the rest and runs it. */
int command_run(const struct command *root, int argc, char **argv);

extern const struct option common_options[];
/* `path` is how the command is invoked, as in "fabprobe lab up". */
void command_help(const struct command *command, const char *path);
void command_version(void);
