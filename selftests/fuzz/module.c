// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A module's memory, which may change or fail between any two reads, and all that judges its lanes.
 */
#include "user/collect/link/module.h"
#include "selftests/fuzz/fuzz.h"
#include "user/render/text/link.h"

struct stream {
	const uint8_t *data;
	size_t len;
	uint8_t serial; /* its first letter, so that two reads of it can agree by chance */
};

/* Each read takes a byte that says how it goes, and then its data. */
static int read_stream(void *context, uint8_t page, uint8_t offset, uint8_t *data, size_t len)
{
	struct stream *stream = context;
	uint8_t fate;

	if (!stream->len)
		return -EIO;
	fate = *stream->data++;
	stream->len--;
	if (fate == 0xff)
		return -EIO;
	memset(data, fate, len);
	if (!page && (offset == 166 || offset == 196) && fate < 0xc0) {
		stream->serial += fate >= 0xa0;
		memset(data, 'A' + stream->serial % 26, len);
	} else if (fate % 2 && stream->len >= len) {
		memcpy(data, stream->data, len);
		stream->data += len;
		stream->len -= len;
	}
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	struct stream stream = { data, len };
	struct fp_module module = {};

	while (stream.len) {
		CLEANUP(arena_free) struct arena arena = {};
		struct link_end end = link_end_named("h1:eth1", END_HOST);

		module_read(&(struct module_bus){ read_stream, &stream }, &module);
		link_end_set_module(&end, &module, &arena);
		if (end.serial ? !is_printable(end.serial) : light_lane_count(&end.light))
			abort();
		light_is_out_of_line(&end.light, SCRUTINY_ALONE);
		light_text(&end, &arena);
	}
	return 0;
}
