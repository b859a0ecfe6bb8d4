// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/files.h"

#include <string.h>

#include "user/lib/input/folder.h"
#include "user/lib/input/input.h"
#include "user/lib/input/json.h"

#define MAX_FILE_BYTES (64ULL << 30)
#define MAX_LINE_BYTES (64U << 20)
/* In a row, blank ones included: by then this is some other kind of file. */
#define MAX_USELESS_LINES 200000

struct gatherer {
	const struct snapshot_sink *sink;
	struct json_parser *parser;
	struct snapshot snapshot;
	const char *file;
	uint32_t line;
	uint32_t useful_line;
	uint32_t open_line; /* where the document being read began; 0 between documents */
	size_t open_bytes;
	bool in_list;
	bool skipping;	/* the indented rest of a broken document */
	bool in_banner; /* between the rules that `clush -b` and dshbak put round a node's name */
};

/* Turns the recorded error into a note. */
static void skip(struct gatherer *self)
{
	self->sink->skip(self->sink->context, error_message());
	error_clear();
	self->open_line = 0;
}

/* Drops the "node: " of pdsh and clush, or the " 12: " of `srun --label`. */
static char *without_label(char *line)
{
	char *label = line + strspn(line, " ");
	size_t len = strcspn(label, " \t:{[\"");

	if (!len || label[len] != ':' ||
	    (label[len + 1] != ' ' && label[len + 1] != '{' && label[len + 1]))
		return line;
	return label + len + 1 + (label[len + 1] == ' ');
}

static int take_one(struct gatherer *self, const struct doc *doc)
{
	if (snapshot_parse(doc, &self->snapshot)) {
		skip(self);
		return 0;
	}
	self->useful_line = self->line;
	return self->sink->take(self->sink->context, &self->snapshot);
}

static int take_document(struct gatherer *self, const struct doc *doc)
{
	int err = 0;

	self->open_line = 0;
	if (doc->kind != DOC_LIST)
		return take_one(self, doc);
	for (const struct doc *entry = doc->first; entry && !err; entry = entry->next)
		err = take_one(self, entry);
	return err;
}

static void abandon_open(struct gatherer *self)
{
	if (!self->open_line)
		return;
	error_record(EXIT_BAD_INPUT, "%s:%u: the snapshot is cut short", self->file,
		     self->open_line);
	skip(self);
}

/* A snapshot on a line of its own, however that is indented. */
static bool is_whole(const char *text)
{
	const char *end = strrchr(text, '}');

	return text[strspn(text, " \t")] == '{' && end && !end[1 + strspn(end + 1, " \t")] &&
	       strstr(text, "\"fabprobe-snapshot\"");
}

/* Whether a document begins on this line. Says what the line is if it is no use. */
static bool begins_document(struct gatherer *self, const char *text)
{
	const char *start = text + strspn(text, " \t");

	if (self->skipping && (start > text || *start == '}' || *start == ']') && !is_whole(text))
		return false;
	self->skipping = false;
	if (*start == '{' || *start == '[')
		return true;
	if (strlen(start) > 8 && !start[strspn(start, "-")]) {
		self->in_banner = !self->in_banner;
	} else if (*start && *start != '#' && !self->in_banner) {
		error_record(EXIT_BAD_INPUT, "%s:%u: not a snapshot: \"%.120s\"", self->file,
			     self->line, start);
		skip(self);
	}
	return false;
}

static int take_line(struct gatherer *self, char *line, size_t len)
{
	char *text = without_label(line);
	const struct doc *doc;
	int complete;

	len -= text - line;
	/* JSON that runs over several lines indents all but the last, so this is something new. */
	if (self->open_line && !self->in_list && len &&
	    (!strchr(" \t}]", text[0]) || is_whole(text)))
		abandon_open(self);
	if (!self->open_line) {
		if (!begins_document(self, text))
			return 0;
		json_parser_begin(self->parser, self->file, self->line);
		self->open_line = self->line;
		self->open_bytes = 0;
		self->in_list = text[0] == '[';
	} else if (len) {
		self->useful_line = self->line;
	}

	self->open_bytes += len;
	if (self->open_bytes > MAX_LINE_BYTES)
		complete = fail_input("%s:%u: the snapshot is over the limit of 64 MiB", self->file,
				      self->open_line);
	else
		complete = json_parser_feed(self->parser, text, len, &doc);
	if (complete < 0) {
		self->skipping = self->line > self->open_line;
		skip(self);
		/* It was the list before it that was broken. */
		if (self->skipping && is_whole(text))
			return take_line(self, text, len);
	}
	return complete > 0 ? take_document(self, doc) : 0;
}

static int gather_file(struct gatherer *self, struct input *input, bool in_folder)
{
	int err = 0, more = 0;
	size_t len;
	char *line;

	self->file = input_name(input);
	self->line = self->useful_line = self->open_line = 0;
	self->skipping = self->in_banner = false;
	while (!err && (more = input_line(input, MAX_LINE_BYTES, &line, &len)) > 0) {
		if (++self->line - self->useful_line > MAX_USELESS_LINES) {
			more = fail_input("%s:%u: no snapshot in %s lines; the rest is not read",
					  self->file, self->line,
					  format_count(MAX_USELESS_LINES).text);
			break;
		}
		err = take_line(self, line, len);
	}
	if (more == -EFBIG && !in_folder)
		return more;
	/* What came before the damage still counts. */
	if (more < 0)
		skip(self);
	if (!err)
		abandon_open(self);
	return err;
}

/* A file that was named must be readable. One that was only found in a folder need not be. */
static int visit_file(void *context, const char *path, bool in_folder)
{
	AUTO_INPUT struct input *input = NULL;
	int err = input_open_text(path, MAX_FILE_BYTES, &input);

	if (!err)
		return gather_file(context, input, in_folder);
	if (!in_folder)
		return err;
	skip(context);
	return 0;
}

static void skip_entry(void *context, const char *path, const char *reason)
{
	error_record(EXIT_BAD_INPUT, "%s is %s", path, reason);
	skip(context);
}

int snapshots_gather(const char *path, const struct snapshot_sink *sink)
{
	struct gatherer self = { .sink = sink, .parser = json_parser_new() };
	const struct folder_visitor visitor = {
		.file = visit_file,
		.skip = skip_entry,
		.skip_unreadable = true,
		.context = &self,
	};
	int err = folder_walk(path, &visitor);

	json_parser_free(&self.parser);
	snapshot_free(&self.snapshot);
	return err;
}
