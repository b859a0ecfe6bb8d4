// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/files/reader.h"

void reader_skip(struct file_reader *reader)
{
	reader->sink->skip(reader->sink->context, error_message());
	error_clear();
}

void reader_skip_remnant(struct file_reader *reader, const char *node, const char *next_step)
{
	if (node) {
		AUTO_FREE char *message = xasprintf("%s's snapshot did not arrive whole", node);
		const struct evidence_gap gap = {
			.node = node,
			.message = message,
			.next_step = next_step,
			.whole = true,
		};

		reader->sink->gap(reader->sink->context, &gap);
	}
	reader_skip(reader);
}

static int take_one(struct file_reader *reader, const struct doc *doc)
{
	if (snapshot_parse(doc, &reader->snapshot)) {
		reader_skip(reader);
		return 0;
	}
	reader->useful_line = reader->line;
	return reader->sink->take(reader->sink->context, &reader->snapshot);
}

int reader_take(struct file_reader *reader, const struct doc *doc)
{
	int err = 0;

	if (doc->kind != DOC_LIST)
		return take_one(reader, doc);
	for (const struct doc *entry = doc->first; entry && !err; entry = entry->next)
		err = take_one(reader, entry);
	return err;
}
