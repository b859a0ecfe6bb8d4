// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* BMP from a capture, or from a file of its bytes. */
#include "user/tools/bmp/source.h"
#include "user/tools/bmp/tcp.h"
#include "user/tools/replay/capture.h"

#define CHUNK (1U << 16)

static bool is_capture(const uint8_t start[4])
{
	static const uint32_t magics[] = { 0xa1b2c3d4, 0xa1b23c4d, 0xa1b2cd34, 0x0a0d0d0a };
	uint32_t magic;

	memcpy(&magic, start, sizeof(magic));
	for (size_t i = 0; i < ARRAY_SIZE(magics); i++)
		if (magic == magics[i] || magic == __builtin_bswap32(magics[i]))
			return true;
	return false;
}

static int read_capture(struct rib *rib, struct input *input)
{
	struct reassembly tcp = { .rib = rib };
	struct capture_reader reader = {
		.handler = reassembly_frame,
		.context = &tcp,
		.sought = "BMP",
		.keep = CAPTURE_WHOLE,
		.err = &tcp.err,
	};
	int err = capture_read(input, &reader);

	reassembly_end(&tcp);
	if (err || tcp.err)
		return err ? err : tcp.err;
	if (tcp.snapped && rib->peers.count)
		rib_note(rib, "%s TCP segments were not captured whole; use tcpdump -s 0",
			 format_count(tcp.snapped).text);
	if (rib->peers.count || (rib->routers.count && !tcp.snapped))
		return 0;
	if (tcp.snapped)
		return fail_input(
			"%s has no whole BMP message about a peer: %s of its TCP segments are cut short; capture with tcpdump -s 0",
			input_name(input), format_count(tcp.snapped).text);
	return fail_input("%s has no BMP of version 3 or 4 in its %s frame%s, of which %s are TCP",
			  input_name(input), format_count(tcp.frames).text, plural(tcp.frames),
			  format_count(tcp.segments).text);
}

static int read_stream(struct rib *rib, struct input *input)
{
	AUTO_FREE uint8_t *chunk = xcalloc(CHUNK, 1);
	struct bmp_stream stream = {};
	ssize_t len = 0;
	int err = 0, ended;

	while (!err && !stream.damage && (len = input_read(input, chunk, CHUNK)) > 0)
		err = bmp_feed(rib, &stream, chunk, len, 0);
	ended = bmp_close_only(rib, &stream, input_name(input));
	if (len < 0)
		return (int)len;
	return err ? err : ended;
}

int routes_read_file(struct rib *rib, const char *path)
{
	AUTO_INPUT struct input *input = NULL;
	uint8_t start[4] = {};
	int err = input_open_binary(path, &input);

	if (!err)
		err = input_peek(input, start, sizeof(start));
	if (err)
		return err;
	return is_capture(start) ? read_capture(rib, input) : read_stream(rib, input);
}
