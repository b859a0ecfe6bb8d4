// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/files/chunked.h"

#include <ctype.h>
#include <zlib.h>

#include "user/lib/input/json.h"
#include "user/model/chunk.h"

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define GATHER_AGAIN "gather it again, and keep every line that the node prints"

struct piece {
	uint32_t number, len;
	uint8_t data[CHUNK_BYTES];
};

/* The chunks of one snapshot so far. */
struct assembly {
	const char *node;
	const char *file; /* where the first of them was */
	uint32_t line;
	uint32_t count;
	uint8_t *seen; /* a bit for each number; NULL once the snapshot has been handed on */
	VEC(struct piece) pieces;
};

static const char *find_chunk(const char *text)
{
	while ((text = strstr(text, CHUNK_MARK)) && !isdigit((uint8_t)text[strlen(CHUNK_MARK)]))
		text++;
	return text;
}

bool line_has_chunk(const char *line)
{
	/* A plain snapshot may quote the mark in a message. */
	return find_chunk(line) && !strstr(line, "\"" SNAPSHOT_FORMAT "\"");
}

static size_t seen_bytes(const struct assembly *assembly)
{
	return assembly->count / 8 + 1;
}

static bool has_piece(const struct assembly *assembly, uint32_t number)
{
	return assembly->seen[number / 8] >> number % 8 & 1;
}

static struct assembly *assembly_of(struct chunked_reader *chunked,
				    const struct file_reader *reader, const struct chunk *chunk)
{
	AUTO_FREE char *key = xasprintf("%s %x %u", chunk->node, chunk->id, chunk->count);
	uint32_t id = names_add(&chunked->keys, key, strlen(key));
	struct assembly *added;

	if (id < chunked->assemblies.count)
		return &chunked->assemblies.items[id];
	added = vec_push(&chunked->assemblies,
			 { .node = arena_strdup(&chunked->keys.arena, chunk->node),
			   .file = arena_strdup(&chunked->keys.arena, reader->file),
			   .line = reader->line,
			   .count = chunk->count });
	added->seen = xcalloc(seen_bytes(added), 1);
	chunked->held_bytes += seen_bytes(added);
	return added;
}

static void release(struct chunked_reader *chunked, struct assembly *assembly)
{
	if (assembly->seen)
		chunked->held_bytes -=
			seen_bytes(assembly) + assembly->pieces.count * sizeof(struct piece);
	free(TAKE(assembly->seen, NULL));
	vec_free(&assembly->pieces);
}

static int by_number(const void *a, const void *b)
{
	return COMPARE(((const struct piece *)a)->number, ((const struct piece *)b)->number);
}

static void inflater_free(z_stream *zlib)
{
	inflateEnd(zlib);
}

/* Only the end of the gzip stream proves the data, so the document is not used before that. */
static int unpack(const struct assembly *assembly, struct json_parser *parser,
		  const struct doc **doc)
{
	CLEANUP(inflater_free) z_stream zlib = {};
	int status = inflateInit2(&zlib, GZIP_WINDOW_BITS), complete = 0;
	const struct piece *next = assembly->pieces.items;
	char text[16384];

	while (status == Z_OK && complete >= 0) {
		if (!zlib.avail_in && next < assembly->pieces.items + assembly->count) {
			zlib.next_in = (uint8_t *)next->data;
			zlib.avail_in = next++->len;
		}
		zlib.next_out = (uint8_t *)text;
		zlib.avail_out = sizeof(text);
		status = inflate(&zlib, Z_NO_FLUSH);
		if (zlib.total_out > MAX_SNAPSHOT_BYTES)
			return fail_input("%s:%u: the snapshot is over the limit of 64 MiB",
					  assembly->file, assembly->line);
		complete = json_parser_feed(parser, text, sizeof(text) - zlib.avail_out, doc);
	}
	if (complete < 0)
		return complete;
	if (status != Z_STREAM_END || !complete)
		return fail_input("%s:%u: the chunks of %s do not unpack to a snapshot",
				  assembly->file, assembly->line, assembly->node);
	return 0;
}

static int hand_on(struct assembly *assembly, struct file_reader *reader)
{
	CLEANUP(json_parser_free) struct json_parser *parser = json_parser_new();
	const struct doc *doc = NULL;

	vec_sort(&assembly->pieces, by_number);
	json_parser_begin(parser, assembly->file, assembly->line);
	if (!unpack(assembly, parser, &doc))
		return reader_take(reader, doc);
	reader_skip_remnant(reader, assembly->node, GATHER_AGAIN);
	return 0;
}

static int take_chunk(struct chunked_reader *chunked, struct file_reader *reader,
		      const struct chunk *chunk)
{
	struct assembly *assembly = assembly_of(chunked, reader, chunk);
	struct piece *piece;
	int err = 0;

	reader->useful_line = reader->line;
	if (!assembly->seen || has_piece(assembly, chunk->number))
		return 0;
	assembly->seen[chunk->number / 8] |= 1 << chunk->number % 8;
	piece = vec_push(&assembly->pieces, { .number = chunk->number, .len = chunk->len });
	memcpy(piece->data, chunk->data, chunk->len);
	chunked->held_bytes += sizeof(*piece);
	if (assembly->pieces.count == assembly->count) {
		err = hand_on(assembly, reader);
		release(chunked, assembly);
	}
	if (!err && chunked->held_bytes > MAX_UNFINISHED_BYTES)
		return fail_input("%s:%u: unfinished snapshots are over the limit of 512 MiB",
				  reader->file, reader->line);
	return err;
}

int chunked_take_line(struct chunked_reader *chunked, struct file_reader *reader, const char *line)
{
	int err = 0;

	/* A tool that quotes a command's output, as Ansible does, puts many on one line. */
	for (const char *at = find_chunk(line); at && !err; at = find_chunk(at + 1)) {
		struct chunk chunk;
		const char *objection = chunk_parse(at, &chunk);

		if (objection) {
			error_record(EXIT_BAD_INPUT, "%s:%u: a chunk, \"%.60s\": %s", reader->file,
				     reader->line, at, objection);
			reader_skip(reader);
		} else {
			err = take_chunk(chunked, reader, &chunk);
		}
	}
	return err;
}

void chunked_finish(struct chunked_reader *chunked, struct file_reader *reader)
{
	vec_for_each(assembly, &chunked->assemblies) {
		uint32_t first_missing = 1;

		if (!assembly->seen)
			continue;
		while (has_piece(assembly, first_missing))
			first_missing++;
		error_record(
			EXIT_BAD_INPUT,
			"%s:%u: the snapshot of %s lacks %zu of its %u chunks, first number %u",
			assembly->file, assembly->line, assembly->node,
			assembly->count - assembly->pieces.count, assembly->count, first_missing);
		reader_skip_remnant(reader, assembly->node, GATHER_AGAIN);
	}
}

void chunked_free(struct chunked_reader *chunked)
{
	vec_for_each(assembly, &chunked->assemblies)
		release(chunked, assembly);
	vec_free(&chunked->assemblies);
	names_free(&chunked->keys);
}
