// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * What launchers do to a long line:
 *
 *     srun --label   cuts it into labelled lines of 1,024 bytes, which can be rejoined by label
 *     srun           forwards pieces of that size, and splices different tasks' pieces together
 *     pdsh           keeps only its last 128 KiB
 */
#include "user/collect/files/plain.h"

#include "user/lib/input/json.h"

#define SRUN_PIECE_BYTES 1024
#define PDSH_LINE_BYTES (128 << 10)
/* About what a parser takes before it has read anything. */
#define PARSER_BYTES 8192

#define SNAPSHOT_START "{\"format\":\"" SNAPSHOT_FORMAT "\""
#define USE_CHUNKED "gather with --chunked, which launchers do not cut"

struct text {
	const char *start;
	size_t len;
};

/* The lines that have one label, or none. */
struct task_output {
	struct json_parser *parser; /* NULL between documents */
	const struct doc *doc;	    /* as much as has been read */
	uint32_t first_line;
	size_t first_len, bytes;
	bool is_list, is_indented;
	bool in_string, after_backslash; /* at the end of the latest line */
	bool skipping;			 /* the rest of a broken document */
};

static const char *find(struct text text, const char *word)
{
	return memmem(text.start, text.len, word, strlen(word));
}

static struct text text_from(struct text text, const char *start)
{
	return (struct text){ start, text.start + text.len - start };
}

static struct text without_indent(struct text text)
{
	return text_from(text, text.start + MIN(strspn(text.start, " \t"), text.len));
}

static bool starts_with_any(struct text text, const char *characters)
{
	return text.len && text.start[0] && strchr(characters, text.start[0]);
}

/* Splits off the "node: " of pdsh and clush, or the " 12: " of `srun --label`. */
static struct text take_label(struct text *line)
{
	const char *label = line->start + strspn(line->start, " ");
	size_t len = strcspn(label, " \t:{[\"");

	if (!len || label[len] != ':' || !strchr(" {", label[len + 1]))
		return (struct text){ "", 0 };
	*line = text_from(*line, label + len + 1 + (label[len + 1] == ' '));
	return (struct text){ label, len };
}

/* The node that a piece of a snapshot names, first by its key and else by a route. */
static char *node_named_in(struct text text)
{
	const char *key = starts_with_any(text, "{") ? ",\"node\":\"" : "\"route\":[\"";
	const char *name = find(text, key);
	size_t len;

	if (!name)
		return NULL;
	name += strlen(key);
	len = strcspn(name, "\":\\");
	if (!len || !name[len] || name[len] == '\\' || name + len >= text.start + text.len)
		return NULL;
	return xasprintf("%.*s", (int)len, name);
}

static void open_document(struct plain_reader *plain, const struct file_reader *reader,
			  struct task_output *output, struct text text)
{
	*output = (struct task_output){
		.parser = plain->spare ? TAKE(plain->spare, NULL) : json_parser_new(),
		.first_line = reader->line,
		.first_len = text.len,
		.is_list = starts_with_any(without_indent(text), "["),
	};
	json_parser_begin(output->parser, reader->file, reader->line);
	plain->held_bytes += PARSER_BYTES;
}

/* The document stays valid until the next one is opened. */
static void close_document(struct plain_reader *plain, struct task_output *output)
{
	json_parser_free(&plain->spare);
	plain->spare = TAKE(output->parser, NULL);
	plain->held_bytes -= PARSER_BYTES + output->bytes;
}

/* Reports the recorded error for the open document, and passes over the rest of it. */
static void drop_document(struct plain_reader *plain, struct file_reader *reader,
			  struct task_output *output)
{
	const char *format = doc_text(output->doc, "format");
	bool is_snapshot = format && !strcmp(format, SNAPSHOT_FORMAT);

	reader_skip_remnant(reader, is_snapshot ? doc_text(output->doc, "node") : NULL,
			    USE_CHUNKED);
	close_document(plain, output);
	output->skipping = true;
}

static void drop_cut_short(struct plain_reader *plain, struct file_reader *reader,
			   struct task_output *output)
{
	if (output->first_len == SRUN_PIECE_BYTES)
		error_record(
			EXIT_BAD_INPUT,
			"%s:%u: the snapshot is cut short: srun cuts lines at 1,024 bytes, and a piece is missing or out of place; " USE_CHUNKED,
			reader->file, output->first_line);
	else
		error_record(EXIT_BAD_INPUT, "%s:%u: the snapshot is cut short", reader->file,
			     output->first_line);
	drop_document(plain, reader, output);
}

static void track_strings(struct task_output *output, struct text text)
{
	for (size_t i = 0; i < text.len; i++) {
		bool escaped = TAKE(output->after_backslash, false);

		if (!escaped && text.start[i] == '"')
			output->in_string = !output->in_string;
		else if (!escaped && text.start[i] == '\\')
			output->after_backslash = true;
	}
}

static bool names_snapshot(struct text text)
{
	return starts_with_any(without_indent(text), "{") && find(text, "\"" SNAPSHOT_FORMAT "\"");
}

/* Whether the line begins a new document, although the one before is still open. */
static bool interrupts(const struct task_output *output, struct text text)
{
	if (output->is_list)
		return false;
	if (names_snapshot(text))
		return true;
	if (!starts_with_any(text, "{"))
		return false;
	return output->is_indented || (text.len == 1 && output->first_len > 1);
}

/* Spliced pieces can add up to valid JSON, since all nodes' snapshots are laid out alike. */
static bool is_of_one_node(const struct doc *doc)
{
	static const char *const lists[] = { "paths", "ports" };
	const char *node = doc_text(doc, "node");

	for (size_t i = 0; node && i < ARRAY_SIZE(lists); i++)
		doc_for_each(entry, doc_find(doc, lists[i])) {
			const struct doc *first = doc_first(doc_find(entry, "route"));
			const char *port = first ? first->text : doc_text(entry, "port");

			if (port &&
			    (strncmp(port, node, strlen(node)) != 0 || port[strlen(node)] != ':'))
				return false;
		}
	return true;
}

/* Returns 1 once the document is complete, 0 if it needs more, or an error. */
static int feed(struct plain_reader *plain, const struct file_reader *reader,
		struct task_output *output, struct text text)
{
	output->bytes += text.len;
	plain->held_bytes += text.len;
	if (output->bytes > MAX_SNAPSHOT_BYTES)
		return fail_input("%s:%u: the snapshot is over the limit of 64 MiB", reader->file,
				  output->first_line);
	return json_parser_feed(output->parser, text.start, text.len, &output->doc);
}

static int finish_document(struct plain_reader *plain, struct file_reader *reader,
			   struct task_output *output)
{
	close_document(plain, output);
	return reader_take(reader, output->doc);
}

/* The next snapshot that starts within the text, or else its end. */
static const char *next_start(struct text text)
{
	const char *next = text.len ? find(text_from(text, text.start + 1), SNAPSHOT_START) : NULL;

	return next ? next : text.start + text.len;
}

/* Takes a stretch of a line that should be one whole snapshot. */
static int take_stretch(struct plain_reader *plain, struct file_reader *reader, struct text text)
{
	AUTO_FREE char *node = NULL;
	struct task_output output;
	int complete;

	open_document(plain, reader, &output, text);
	complete = feed(plain, reader, &output, text);
	error_clear();
	if (complete > 0 && (!plain->spliced || is_of_one_node(output.doc)))
		return finish_document(plain, reader, &output);
	close_document(plain, &output);
	/* A stretch with no start is the rest of a snapshot that has been reported already. */
	if (plain->spliced && !names_snapshot(text))
		return 0;
	node = node_named_in(text);
	if (plain->spliced)
		error_record(
			EXIT_BAD_INPUT,
			"%s:%u: srun has cut the snapshot of %s at 1,024 bytes and spliced it with another task's; " USE_CHUNKED,
			reader->file, reader->line, node ? node : "a node");
	else
		error_record(EXIT_BAD_INPUT, "%s:%u: the snapshot is cut short", reader->file,
			     reader->line);
	reader_skip_remnant(reader, node, USE_CHUNKED);
	return 0;
}

/* Takes a line in which snapshots were spliced, or joined without a line ending. */
static int take_mixed_line(struct plain_reader *plain, struct file_reader *reader, struct text line)
{
	int err = 0;

	for (struct text rest = line; rest.len && !err;) {
		struct text stretch = { rest.start, next_start(rest) - rest.start };

		rest = text_from(rest, stretch.start + stretch.len);
		plain->spliced |= rest.len && stretch.len % SRUN_PIECE_BYTES == 0;
		err = take_stretch(plain, reader, stretch);
	}
	return err;
}

static bool is_mixed(struct text line)
{
	return next_start(line) < line.start + line.len;
}

static bool is_headless(struct text line)
{
	return find(line, "\"route\":[") && !find(line, "\"" SNAPSHOT_FORMAT "\"");
}

static void skip_headless(struct file_reader *reader, struct text line)
{
	bool by_pdsh = line.len > PDSH_LINE_BYTES - SRUN_PIECE_BYTES && line.len <= PDSH_LINE_BYTES;
	AUTO_FREE char *node = node_named_in(text_from(line, line.start + 1));

	error_clear();
	error_record(EXIT_BAD_INPUT, "%s:%u: the start of the snapshot is cut off%s; " USE_CHUNKED,
		     reader->file, reader->line,
		     by_pdsh ? ": pdsh keeps only the last 128 KiB of a line" : "");
	reader_skip_remnant(reader, node, USE_CHUNKED);
}

static void skip_other_line(struct plain_reader *plain, struct file_reader *reader,
			    struct task_output *output, struct text line)
{
	struct text words = without_indent(line);

	if (words.len > 8 && strspn(words.start, "-") == words.len) {
		plain->in_banner = !plain->in_banner;
	} else if (is_headless(line)) {
		skip_headless(reader, line);
		output->skipping = line.len == SRUN_PIECE_BYTES;
	} else if (words.len && words.start[0] != '#' && !plain->in_banner) {
		error_record(EXIT_BAD_INPUT, "%s:%u: not a snapshot: \"%.120s\"", reader->file,
			     reader->line, words.start);
		reader_skip(reader);
	}
}

/* Whether the line looks like more of the broken document before it. */
static bool is_rest_of_broken(const struct task_output *output, struct text line)
{
	if (names_snapshot(line))
		return false;
	if (output->first_len == SRUN_PIECE_BYTES)
		return !!memchr(line.start, '"', line.len) || !memchr(line.start, ' ', line.len);
	return starts_with_any(line, " \t}]\"");
}

static int take_first_line(struct plain_reader *plain, struct file_reader *reader,
			   struct task_output *output, struct text line)
{
	int complete;

	if (output->skipping && is_rest_of_broken(output, line))
		return 0;
	output->skipping = false;
	if (!starts_with_any(without_indent(line), "{[")) {
		if (is_mixed(line))
			return take_mixed_line(plain, reader, line);
		skip_other_line(plain, reader, output, line);
		return 0;
	}
	open_document(plain, reader, output, line);
	complete = feed(plain, reader, output, line);
	if (complete > 0)
		return finish_document(plain, reader, output);
	if (!output->is_list && is_mixed(line)) {
		error_clear();
		close_document(plain, output);
		return take_mixed_line(plain, reader, line);
	}
	if (!complete) {
		track_strings(output, line);
	} else if (is_headless(line)) {
		close_document(plain, output);
		skip_headless(reader, line);
	} else {
		drop_document(plain, reader, output);
	}
	return 0;
}

static int take_further_line(struct plain_reader *plain, struct file_reader *reader,
			     struct task_output *output, struct text line)
{
	int complete;

	if (interrupts(output, line)) {
		drop_cut_short(plain, reader, output);
		return take_first_line(plain, reader, output, line);
	}
	if (!line.len)
		return 0;
	output->is_indented |= output->first_len == 1 && starts_with_any(line, " \t");
	complete = feed(plain, reader, output, line);
	if (complete > 0)
		return finish_document(plain, reader, output);
	track_strings(output, line);
	/*
	 * Only a launcher ends a line inside a string, and it cuts at a fixed length. A shorter
	 * line there is a stray message, which must not become part of a name.
	 */
	if (!complete && (!output->in_string || line.len == output->first_len)) {
		reader->useful_line = reader->line;
		return 0;
	}
	if (complete < 0 && output->first_len != SRUN_PIECE_BYTES &&
	    is_rest_of_broken(output, line)) {
		drop_document(plain, reader, output);
	} else {
		error_clear();
		drop_cut_short(plain, reader, output);
	}
	return take_first_line(plain, reader, output, line);
}

const struct doc *plain_parse_whole(struct json_parser **parser, const char *file, uint32_t number,
				    const struct parsed_line *line)
{
	struct text text = { line->text, line->len };
	const struct doc *doc;

	take_label(&text);
	if (strncmp(text.start, SNAPSHOT_START, strlen(SNAPSHOT_START)) != 0)
		return NULL;
	if (!*parser)
		*parser = json_parser_new();
	json_parser_begin(*parser, file, number);
	if (json_parser_feed(*parser, text.start, text.len, &doc) > 0)
		return doc;
	error_clear();
	return NULL;
}

int plain_take_line(struct plain_reader *plain, struct file_reader *reader,
		    const struct parsed_line *line)
{
	struct text text = { line->text, line->len }, label = take_label(&text);
	uint32_t id = names_add(&plain->labels, label.start, label.len);
	struct task_output *output;

	if (plain->held_bytes > MAX_UNFINISHED_BYTES)
		return fail_input("%s:%u: unfinished snapshots are over the limit of 512 MiB",
				  reader->file, reader->line);
	if (id == plain->outputs.count)
		vec_push(&plain->outputs, {});
	output = &plain->outputs.items[id];
	if (plain->spliced && !label.len && !output->parser && line->len > SRUN_PIECE_BYTES)
		return take_mixed_line(plain, reader, text);
	/* The task's stderr has the same label, and may come between the pieces. */
	if (!strncmp(text.start, "fabprobe: ", strlen("fabprobe: "))) {
		skip_other_line(plain, reader, output, text);
		return 0;
	}
	if (output->parser)
		return take_further_line(plain, reader, output, text);
	if (!line->doc)
		return take_first_line(plain, reader, output, text);
	output->skipping = false;
	return reader_take(reader, line->doc);
}

void plain_finish(struct plain_reader *plain, struct file_reader *reader)
{
	vec_for_each(output, &plain->outputs)
		if (output->parser)
			drop_cut_short(plain, reader, output);
}

void plain_free(struct plain_reader *plain)
{
	vec_for_each(output, &plain->outputs)
		json_parser_free(&output->parser);
	vec_free(&plain->outputs);
	names_free(&plain->labels);
	json_parser_free(&plain->spare);
}
