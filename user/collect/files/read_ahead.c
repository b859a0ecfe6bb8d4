// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* There are two batches of lines. The caller takes one while a thread fills the other. */
#include "user/collect/files/read_ahead.h"

#include <pthread.h>

#include "user/collect/files/plain.h"
#include "user/lib/input/json.h"

/* Enough to be worth starting a thread for. */
#define BATCH_BYTES (1U << 20)
#define BATCH_LINES 1024

struct batch {
	struct parsed_line lines[BATCH_LINES];
	struct json_parser *parsers[BATCH_LINES]; /* which own the lines' documents */
	size_t count, taken;
	struct arena arena;
	int more;	     /* what input_line() last returned */
	const char *problem; /* its message, if that was an error */
};

struct read_ahead {
	struct input *input;
	uint32_t lines_read;
	struct batch *current, *next;
	pthread_t filler;
	bool filling;
};

static void *fill_next(void *context)
{
	struct read_ahead *self = context;
	struct batch *batch = self->next;
	size_t bytes = 0, len;
	char *text;

	arena_reset(&batch->arena);
	batch->count = batch->taken = 0;
	while (bytes < BATCH_BYTES && batch->count < BATCH_LINES &&
	       (batch->more = input_line(self->input, MAX_SNAPSHOT_BYTES, &text, &len)) > 0) {
		struct parsed_line *line = &batch->lines[batch->count];

		*line = (struct parsed_line){ arena_text(&batch->arena, text, len), len };
		line->doc = plain_parse_whole(&batch->parsers[batch->count++],
					      input_name(self->input), ++self->lines_read, line);
		bytes += len;
	}
	for (size_t i = 0; i < BATCH_LINES; i++)
		if (i >= batch->count || !batch->lines[i].doc)
			json_parser_free(&batch->parsers[i]);
	batch->problem = arena_strdup(&batch->arena, error_message());
	error_clear();
	return NULL;
}

static void await_filler(struct read_ahead *self)
{
	if (TAKE(self->filling, false))
		pthread_join(self->filler, NULL);
}

/* The first batch is filled without a thread, so a small file needs none. */
static void take_next_batch(struct read_ahead *self)
{
	if (!self->filling)
		fill_next(self);
	await_filler(self);
	self->next = TAKE(self->current, self->next);
	self->filling =
		self->current->more > 0 && !pthread_create(&self->filler, NULL, fill_next, self);
}

int read_ahead_line(struct read_ahead *self, struct parsed_line *line)
{
	struct batch *batch = self->current;

	if (batch->taken == batch->count && batch->more > 0) {
		take_next_batch(self);
		batch = self->current;
	}
	if (batch->taken < batch->count) {
		*line = batch->lines[batch->taken++];
		return 1;
	}
	if (batch->more < 0)
		error_record(EXIT_BAD_INPUT, "%s", batch->problem);
	return batch->more;
}

struct read_ahead *read_ahead_new(struct input *input)
{
	struct read_ahead *self = xcalloc(1, sizeof(*self));

	self->input = input;
	self->current = xcalloc(1, sizeof(struct batch));
	self->next = xcalloc(1, sizeof(struct batch));
	self->current->more = 1;
	return self;
}

static void batch_free(struct batch *batch)
{
	for (size_t i = 0; i < BATCH_LINES; i++)
		json_parser_free(&batch->parsers[i]);
	arena_free(&batch->arena);
	free(batch);
}

void read_ahead_free(struct read_ahead **pointer)
{
	struct read_ahead *self = TAKE(*pointer, NULL);

	if (!self)
		return;
	await_filler(self);
	batch_free(self->current);
	batch_free(self->next);
	free(self);
}
