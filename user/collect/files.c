// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Walks files and folders, and sorts their lines into chunks and plain snapshots. */
#include "user/collect/files.h"

#include "user/collect/files/chunked.h"
#include "user/collect/files/plain.h"
#include "user/lib/input/folder.h"
#include "user/lib/input/input.h"

#define MAX_FILE_BYTES (64ULL << 30)
/* After so many lines in a row that are no use, blank ones included, this is no file of ours. */
#define MAX_USELESS_LINES 200000

struct gatherer {
	struct file_reader reader;
	struct chunked_reader chunked; /* a snapshot's chunks may lie in several files */
};

static int read_file(struct gatherer *self, struct input *input, bool in_folder)
{
	CLEANUP(plain_free) struct plain_reader plain = {};
	CLEANUP(read_ahead_free) struct read_ahead *lines = read_ahead_new(input);
	struct file_reader *reader = &self->reader;
	struct parsed_line line;
	int err = 0, more = 0;

	reader->file = input_name(input);
	reader->line = reader->useful_line = 0;
	while (!err && (more = read_ahead_line(lines, &line)) > 0) {
		if (++reader->line - reader->useful_line > MAX_USELESS_LINES) {
			more = fail_input("%s:%u: no snapshot in %s lines; the rest is not read",
					  reader->file, reader->line,
					  format_count(MAX_USELESS_LINES).text);
			break;
		}
		if (!line.doc && line_has_chunk(line.text))
			err = chunked_take_line(&self->chunked, reader, line.text);
		else
			err = plain_take_line(&plain, reader, &line);
	}
	if (more == -EFBIG && !in_folder)
		return more;
	/* What came before the damage still counts. */
	if (more < 0)
		reader_skip(reader);
	if (!err)
		plain_finish(&plain, reader);
	return err;
}

/* A file that was named must be readable. One that was only found in a folder need not be. */
static int visit_file(void *context, const char *path, bool in_folder)
{
	AUTO_INPUT struct input *input = NULL;
	int err = input_open_text(path, MAX_FILE_BYTES, &input);
	struct gatherer *self = context;

	if (!err)
		return read_file(self, input, in_folder);
	if (!in_folder)
		return err;
	reader_skip(&self->reader);
	return 0;
}

static void skip_entry(void *context, const char *path, const char *reason)
{
	struct gatherer *self = context;

	error_record(EXIT_BAD_INPUT, "%s is %s", path, reason);
	reader_skip(&self->reader);
}

int snapshots_gather_all(const char *const *paths, size_t count, const struct snapshot_sink *sink)
{
	struct gatherer self = { .reader.sink = sink };
	const struct folder_visitor visitor = {
		.file = visit_file,
		.skip = skip_entry,
		.skip_unreadable = true,
		.context = &self,
	};
	int err = 0;

	for (size_t i = 0; i < count && !err; i++)
		err = folder_walk(paths[i], &visitor);
	if (!err)
		chunked_finish(&self.chunked, &self.reader);
	chunked_free(&self.chunked);
	snapshot_free(&self.reader.snapshot);
	return err;
}
