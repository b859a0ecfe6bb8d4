// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Man pages, from the same tables as the help. */
#include <ctype.h>
#include <string.h>
#include <time.h>

#include "user/cli/commands.h"
#include "user/cli/help.h"
#include "user/lib/file.h"

/* Pairs of a term and its meaning, for the first page alone. */
static const char *const statuses[] = {
	"0",  "Done, and nothing is wrong.", "1", "A finding of level fail or warn.",
	"2",  "Bad usage or input.",	     "3", "The system refused.",
	NULL,
};

static const char *const variables[] = {
	"FABPROBE_PIN_ROOT",
	"The instance, unless --pin-root names it.",
	"FABPROBE_LAB",
	"The lab, unless --lab names it.",
	"FABPROBE_STATE_DIR",
	"Where commands keep their state (for root, /var/lib/fabprobe).",
	"FABPROBE_DEBUG",
	"If set, the log of libbpf and of the verifier is printed.",
	"NO_COLOR",
	"If set and not empty, no colour is used.",
	NULL,
};

static const char description[] =
	"`fabprobe attach` loads eBPF programs and exits. From then on the kernel probes every link, "
	"samples RoCEv2 headers and detects incast; the other commands read its maps, or snapshots of "
	"them. Data goes to stdout and messages to stderr. A file named - is stdin or stdout, and any "
	"input may be gzipped. Durations take a unit (250us, 10s), speeds a suffix (400G), and loss a "
	"fraction or a percentage.";

/* In code, quotes are kept as a shell needs them. In prose, backquotes make bold. */
static void put(FILE *out, const char *text, bool is_code)
{
	bool bold = false;

	if (text[0] == '.')
		fputs("\\&", out);
	for (; *text; text++)
		if (*text == '`' && !is_code)
			fputs((bold = !bold) ? "\\fB" : "\\fR", out);
		else if (*text == '-')
			fputs("\\-", out);
		else if (*text == '\\')
			fputs("\\e", out);
		else if (*text == '\'')
			fputs("\\(aq", out);
		else
			fputc(*text, out);
}

static void put_line(FILE *out, const char *request, const char *text)
{
	fputs(request, out);
	put(out, text, false);
	fputc('\n', out);
}

static void put_reference(FILE *out, const char *page, const char *after)
{
	fputs("\\fB", out);
	put(out, page, true);
	fprintf(out, "\\fR(8)%s\n", after);
}

static void put_heading(FILE *out, const struct command *command, const char *page)
{
	const char *epoch = getenv("SOURCE_DATE_EPOCH");
	AUTO_FREE char *arguments = help_arguments(command);
	time_t now = epoch && epoch[0] ? strtoll(epoch, NULL, 10) : time(NULL);
	struct tm day = {};
	char date[32];

	gmtime_r(&now, &day);
	strftime(date, sizeof(date), "%F", &day);
	fputs(".TH ", out);
	for (const char *at = page; *at; at++)
		fputc(toupper(*at), out);
	fprintf(out, " 8 %s \"fabprobe %s\"\n.nh\n.ad l\n.SH NAME\n", date, FABPROBE_VERSION);
	put(out, page, true);
	put_line(out, " \\- ", command->summary);
	fputs(".SH SYNOPSIS\n.B ", out);
	for (const char *at = page; *at; at++)
		fputc(*at == '-' ? ' ' : *at, out);
	put_line(out, "\n", arguments);
}

static void put_option(FILE *out, const struct option *option)
{
	fputs(".TP\n", out);
	if (option->letter)
		fprintf(out, "\\fB\\-%c\\fR, ", option->letter);
	fputs("\\fB\\-\\-", out);
	put(out, option->name, true);
	if (option->argument) {
		fputs(" \\fI", out);
		put(out, option->argument, true);
	}
	put_line(out, "\\fR\n", option->help);
	if (option->max)
		fprintf(out, ".br\nFrom %s to %s.\n", option_bound(option, option->min).text,
			option_bound(option, option->max).text);
}

static void put_terms(FILE *out, const char *heading, const char *const *pairs)
{
	put_line(out, ".SH ", heading);
	for (; *pairs; pairs += 2) {
		put_line(out, ".TP\n.B ", pairs[0]);
		put_line(out, "", pairs[1]);
	}
}

static void put_examples(FILE *out, const char *const *examples)
{
	fputs(".SH EXAMPLES\n.EX\n", out);
	for (; *examples; examples++) {
		put(out, *examples, true);
		fputc('\n', out);
	}
	fputs(".EE\n", out);
}

/* `parent` is NULL for the first page. */
static void put_page(FILE *out, const struct command *command, const char *page, const char *parent)
{
	const struct option *option;

	put_heading(out, command, page);
	if (!parent)
		put_line(out, ".SH DESCRIPTION\n", description);
	if (command->subcommands)
		fputs(".SH COMMANDS\n", out);
	for_each_subcommand(each, command) {
		AUTO_FREE char *below = xasprintf("%s-%s", page, (*each)->name);

		fputs(".TP\n", out);
		put_reference(out, below, "");
		put_line(out, "", (*each)->summary);
	}
	fputs(".SH OPTIONS\n", out);
	for_each_option(option, command)
		put_option(out, option);
	if (!parent) {
		put_terms(out, "EXIT STATUS", statuses);
		put_terms(out, "ENVIRONMENT", variables);
	}
	if (command->examples)
		put_examples(out, command->examples);
	fputs(".SH SEE ALSO\n", out);
	if (parent)
		put_reference(out, parent, ",");
	else
		put_reference(out, "bpftool", ",");
	put_line(out, "", "and the manual in share/doc/fabprobe.");
}

static int write_pages(const char *folder, const struct command *command, const char *parent)
{
	AUTO_FREE char *page =
		parent ? xasprintf("%s-%s", parent, command->name) : xstrdup(command->name);
	AUTO_FREE char *path = xasprintf("%s/%s.8", folder, page);
	CLEANUP(new_file_discard) struct new_file file = {};
	int err = new_file_open(&file, path);

	if (err)
		return err;
	put_page(file.stream, command, page, parent);
	err = new_file_commit(&file);
	for_each_subcommand(each, command)
		err = err ? err : write_pages(folder, *each, page);
	return err;
}

static int run(const struct invocation *call)
{
	return write_pages(call->operands[0], call->root, NULL);
}

const struct command manual_command = {
	.name = "manual",
	.summary = "write a man page for each command into a folder, for `make install`",
	.operands = "DIR",
	.min_operands = 1,
	.max_operands = 1,
	.unlisted = true,
	.examples = EXAMPLES("fabprobe manual /usr/local/share/man/man8"),
	.run = run,
};
