// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/lib/input/input.h"

#include <fcntl.h>
#include <iconv.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "user/lib/output/progress.h"
#include "user/lib/units.h"
#include "user/lib/vec.h"

#define UTF8_MARK "\xef\xbb\xbf"
#define CHUNK (1U << 17)
/* The real file that compresses best, a generated topology, shrinks 40 times. */
#define MAX_PACKING 150
#define ANY_PACKING_BYTES (64U << 20)

#define fail_limit(...) (error_record(EXIT_BAD_INPUT, __VA_ARGS__), -EFBIG)

struct input {
	char *name;
	gzFile file;
	uint64_t total, max_bytes;
	uint64_t file_bytes; /* 0 for a pipe */
	bool utf16;
	iconv_t converter;

	/* Bytes that were read from the file but not yet passed on. */
	char pending[4096];
	size_t pending_len;
	VEC(char) lines;
	size_t line_start;
};

int input_open_binary(const char *path, struct input **opened)
{
	bool is_stdin = !strcmp(path, "-");
	AUTO_CLOSE int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	struct input *input;
	struct stat status;
	gzFile file;

	if (fd < 0 || fstat(fd, &status))
		return fail_input("cannot read %s: %m", path);
	if (S_ISDIR(status.st_mode))
		return fail_input("%s is a folder; name a file", path);
	file = gzdopen(fd, "rb");
	if (!file)
		return fail_system(-ENOMEM, "cannot read %s: out of memory", path);
	(void)TAKE(fd, -1);
	gzbuffer(file, CHUNK);
	input = *opened = xcalloc(1, sizeof(*input));
	input->name = xstrdup(is_stdin ? "stdin" : path);
	input->file = file;
	input->max_bytes = UINT64_MAX;
	input->file_bytes = S_ISREG(status.st_mode) ? status.st_size : 0;
	progress_begin();
	return 0;
}

static void show_progress(const struct input *input)
{
	if (!progress_is_due())
		return;
	if (input->file_bytes)
		progress_show("reading %s: %.0f%%", input->name,
			      100.0 * (double)gzoffset(input->file) / (double)input->file_bytes);
	else
		progress_show("reading %s: %s", input->name,
			      format_bytes((double)input->total).text);
}

static ssize_t read_raw(struct input *input, void *buffer, size_t size)
{
	int len = gzread(input->file, buffer, MIN(size, 1U << 30)), status = Z_OK;

	if (len <= 0)
		gzerror(input->file, &status);
	if (status == Z_ERRNO)
		return fail_input("cannot read %s: %m", input->name);
	if (status != Z_OK)
		return fail_input("%s: the gzip data is %s", input->name,
				  status == Z_BUF_ERROR ? "cut short" : "damaged");
	input->total += len;
	show_progress(input);
	if (input->total > input->max_bytes)
		return fail_limit("%s is over the limit of %s", input->name,
				  format_bytes((double)input->max_bytes).text);
	if (input->max_bytes != UINT64_MAX && input->total > ANY_PACKING_BYTES &&
	    gzoffset(input->file) > 0 &&
	    input->total / MAX_PACKING > (uint64_t)gzoffset(input->file))
		return fail_limit(
			"%s unpacks to over %d times its packed size, as no real file does; unpack it first if it is one",
			input->name, MAX_PACKING);
	return len;
}

static void drop_pending(struct input *input, size_t len)
{
	input->pending_len -= len;
	memmove(input->pending, input->pending + len, input->pending_len);
}

static bool starts_with_mark(const char *text, size_t len)
{
	return len >= strlen(UTF8_MARK) && !memcmp(text, UTF8_MARK, strlen(UTF8_MARK));
}

/*
 * Reads the byte-order mark, if there is one, and sets up the converter. Every format that is read
 * starts in ASCII, so a zero in the first two bytes gives UTF-16 away without a mark.
 */
static int start_text(struct input *input)
{
	const char *start = input->pending;
	ssize_t len = read_raw(input, input->pending, strlen(UTF8_MARK));
	bool little_endian;

	if (len < 0)
		return (int)len;
	input->pending_len = starts_with_mark(start, len) ? 0 : len;
	if (input->pending_len < 2)
		return 0;
	little_endian = !start[1] || !memcmp(start, "\xff\xfe", 2);
	if (!memcmp(start, "\xff\xfe", 2) || !memcmp(start, "\xfe\xff", 2))
		drop_pending(input, 2);
	else if (!start[0] == !start[1])
		return 0;
	input->converter = iconv_open("UTF-8", little_endian ? "UTF-16LE" : "UTF-16BE");
	input->utf16 = (intptr_t)input->converter != -1;
	return input->utf16 ? 0 : fail_errno("cannot convert %s from UTF-16", input->name);
}

int input_open_text(const char *path, uint64_t max_bytes, struct input **opened)
{
	AUTO_INPUT struct input *input = NULL;
	int err = input_open_binary(path, &input);

	if (err)
		return err;
	input->max_bytes = max_bytes;
	err = start_text(input);
	if (!err)
		*opened = TAKE(input, NULL);
	return err;
}

void input_close(struct input **pointer)
{
	struct input *input = TAKE(*pointer, NULL);

	if (!input)
		return;
	progress_end();
	if (input->utf16)
		iconv_close(input->converter);
	gzclose(input->file);
	vec_free(&input->lines);
	free(input->name);
	free(input);
}

const char *input_name(const struct input *input)
{
	return input->name;
}

/* The one place where a file's bytes are converted. UTF-8 needs no conversion. */
static ssize_t read_utf16(struct input *input, char *buffer, size_t size)
{
	ssize_t len = read_raw(input, input->pending + input->pending_len,
			       sizeof(input->pending) - input->pending_len);
	char *from = input->pending, *to = buffer;
	size_t from_left;

	if (len < 0)
		return len;
	from_left = input->pending_len += len;
	iconv(input->converter, &from, &from_left, &to, &size);
	drop_pending(input, from - input->pending);
	if (to > buffer || !input->pending_len)
		return to - buffer;
	error_record(EXIT_BAD_INPUT, "%s starts like UTF-16 text, but is not; save it as UTF-8",
		     input->name);
	return -EILSEQ;
}

ssize_t input_read(struct input *input, void *buffer, size_t size)
{
	size_t len = MIN(size, input->pending_len);

	if (input->utf16)
		return read_utf16(input, buffer, size);
	if (!len)
		return read_raw(input, buffer, size);
	memcpy(buffer, input->pending, len);
	drop_pending(input, len);
	return (ssize_t)len;
}

int input_peek(struct input *input, void *buffer, size_t size)
{
	ssize_t len = read_raw(input, input->pending, MIN(size, sizeof(input->pending)));

	if (len < 0)
		return (int)len;
	input->pending_len = len;
	memcpy(buffer, input->pending, len);
	return 0;
}

/* Appends the next chunk to the buffer of lines. Returns the number of bytes added. */
static ssize_t read_more(struct input *input)
{
	ssize_t len;

	if (input->line_start) {
		input->lines.count -= input->line_start;
		memmove(input->lines.items, input->lines.items + input->line_start,
			input->lines.count);
		input->line_start = 0;
	}
	vec_reserve(&input->lines, input->lines.count + 2ULL * CHUNK + 1);
	len = input_read(input, input->lines.items + input->lines.count, 2ULL * CHUNK);
	if (len > 0)
		input->lines.count += len;
	return len;
}

int input_line(struct input *input, size_t max_len, char **line, size_t *len)
{
	size_t seen = 0, held;
	char *end = NULL;

	for (;;) {
		ssize_t added;

		held = input->lines.count - input->line_start;
		if (held > seen)
			end = memchr(input->lines.items + input->line_start + seen, '\n',
				     held - seen);
		if (end)
			break;
		if (held > max_len)
			return fail_limit("%s has a line over the limit of %s", input->name,
					  format_bytes((double)max_len).text);
		seen = held;
		added = read_more(input);
		if (added < 0 || (!added && !held))
			return (int)added;
		if (!added)
			input->lines.items[input->lines.count++] = '\n';
	}
	*line = input->lines.items + input->line_start;
	input->line_start += end - *line + 1;
	/* Files that were joined with `cat` keep their marks. */
	if (starts_with_mark(*line, end - *line))
		*line += strlen(UTF8_MARK);
	while (end > *line && end[-1] == '\r')
		end--;
	*end = '\0';
	*len = end - *line;
	return 1;
}

static ssize_t stream_read(void *input, char *buffer, size_t size)
{
	ssize_t len = input_read(input, buffer, size);

	return len < 0 ? -1 : len;
}

FILE *input_stream(struct input *input)
{
	return fopencookie(input, "r", (cookie_io_functions_t){ .read = stream_read });
}
