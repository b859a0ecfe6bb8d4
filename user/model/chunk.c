// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/model/chunk.h"

#include <ctype.h>
#include <resolv.h>
#include <zlib.h>

#include "user/lib/units.h"

#define CRC_CHARS 8
/* All of a line but its node and its data, at the longest. */
#define FRAME CHUNK_MARK "1  01234567 250000/250000  01234567\n"
/* zlib's largest window, with a gzip header. */
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define DEFAULT_MEMORY_LEVEL 8

static void out_of_memory(void)
{
	notice("out of memory");
	exit(EXIT_REFUSED);
}

void chunks_begin(struct chunk_writer *writer)
{
	*writer = (struct chunk_writer){};
	writer->stream = open_memstream(&writer->text, &writer->len);
	if (!writer->stream)
		out_of_memory();
}

static uint8_t *gzip(const char *text, size_t text_len, size_t *len)
{
	z_stream zlib = { .next_in = (uint8_t *)text, .avail_in = text_len };
	uint8_t *packed;

	if (deflateInit2(&zlib, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
			 DEFAULT_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		out_of_memory();
	zlib.avail_out = deflateBound(&zlib, text_len);
	zlib.next_out = packed = xcalloc(zlib.avail_out, 1);
	deflate(&zlib, Z_FINISH);
	*len = zlib.total_out;
	deflateEnd(&zlib);
	return packed;
}

static void print_chunk(const struct chunk *chunk, FILE *out)
{
	char data[CHUNK_LINE_BYTES], line[2 * CHUNK_LINE_BYTES];
	int len;

	b64_ntop(chunk->data, chunk->len, data, sizeof(data));
	len = snprintf(line, sizeof(line), CHUNK_MARK "%d %s %08x %u/%u %s", CHUNK_VERSION,
		       chunk->node, chunk->id, chunk->number, chunk->count, data);
	snprintf(line + len, sizeof(line) - len, " %08lx", crc32(0, (const uint8_t *)line, len));
	fprintf(out, "%-*s\n", CHUNK_LINE_BYTES - 1, line);
	fflush(out);
}

void chunks_end(struct chunk_writer *writer, const char *node, FILE *out)
{
	AUTO_FREE uint8_t *packed = NULL;
	struct chunk chunk = {};
	size_t len, room;

	if (fclose(writer->stream))
		out_of_memory();
	packed = gzip(writer->text, writer->len, &len);
	free(writer->text);
	*writer = (struct chunk_writer){};

	COPY_TEXT(chunk.node, node[0] ? node : "_");
	for (char *at = chunk.node; *at; at++)
		if (!isascii(*at) || (!isalnum(*at) && !strchr(".-", *at)))
			*at = '_';
	chunk.id = crc32(0, packed, len);
	room = (CHUNK_LINE_BYTES - strlen(FRAME) - strlen(chunk.node)) / 4 * 3;
	chunk.count = DIV_ROUND_UP(len, room);
	for (size_t done = 0; done < len; done += chunk.len) {
		chunk.number++;
		chunk.len = MIN(len - done, room);
		memcpy(chunk.data, packed + done, chunk.len);
		print_chunk(&chunk, out);
	}
}

enum word {
	WORD_MARK,
	WORD_VERSION,
	WORD_NODE,
	WORD_ID,
	WORD_PLACE,
	WORD_DATA,
	WORD_CRC,
	WORDS,
};

static bool has_right_crc(const char *line, const char *crc, size_t crc_offset)
{
	char expected[CRC_CHARS + 1];

	snprintf(expected, sizeof(expected), "%08x",
		 (uint32_t)crc32(0, (const uint8_t *)line, crc_offset - 1));
	return !strncmp(crc, expected, CRC_CHARS);
}

static bool parse_place(char *place, struct chunk *chunk)
{
	const char *first = strsep(&place, "/");
	uint64_t number, count;

	if (!place || parse_count(first, &number) || parse_count(place, &count))
		return false;
	chunk->number = number;
	chunk->count = count;
	return number >= 1 && number <= count && count <= CHUNK_MAX_COUNT;
}

const char *chunk_parse(const char *text, struct chunk *chunk)
{
	char line[CHUNK_LINE_BYTES] = "", *rest = line, *words[WORDS];
	uint64_t version = 0;
	int len;

	memcpy(line, text, strnlen(text, sizeof(line) - 1));
	for (enum word word = 0; word < WORDS; word++)
		words[word] = strsep(&rest, " ");
	if (words[WORD_VERSION] && !parse_count(words[WORD_VERSION], &version) &&
	    version > CHUNK_VERSION)
		return "it is of a later version than this fabprobe reads";
	if (!words[WORD_CRC] || strlen(words[WORD_CRC]) < CRC_CHARS)
		return "it is cut short";
	if (!has_right_crc(text, words[WORD_CRC], words[WORD_CRC] - line))
		return "its checksum is wrong";
	len = b64_pton(words[WORD_DATA], chunk->data, sizeof(chunk->data));
	if (version != CHUNK_VERSION || len <= 0 || len > CHUNK_BYTES ||
	    strlen(words[WORD_NODE]) > CHUNK_MAX_NODE || !parse_place(words[WORD_PLACE], chunk))
		return "it is malformed, or past a limit";
	COPY_TEXT(chunk->node, words[WORD_NODE]);
	chunk->id = strtoul(words[WORD_ID], NULL, 16);
	chunk->len = len;
	return NULL;
}
