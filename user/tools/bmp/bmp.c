// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Cuts a stream into messages. */
#include "user/tools/bmp/bmp.h"

#include "user/tools/bmp/message.h"

/* After the peer header: the local address and two ports. */
#define PEER_UP_OPEN_OFFSET 20

static bool is_known_version(uint8_t version)
{
	return version == 3 || version == 4;
}

static uint32_t message_len(const uint8_t *header)
{
	return cursor_number(&(struct cursor){ header + 1, 4 }, 4);
}

static const char *check_header(struct rib *rib, const struct bmp_stream *stream,
				const uint8_t *header)
{
	uint32_t len = message_len(header);

	if (!is_known_version(header[0]))
		return arena_printf(&rib->arena,
				    "byte %s gives BMP version %u, and only 3 and 4 are read",
				    format_count(stream->offset).text, header[0]);
	if (len < BMP_HEADER_LEN || len > BMP_MAX_MESSAGE)
		return arena_printf(
			&rib->arena,
			"the message at byte %s claims %s bytes, and the limits are 6 and %s",
			format_count(stream->offset).text, format_count(len).text,
			format_count(BMP_MAX_MESSAGE).text);
	return NULL;
}

/* Reads the whole messages at the cursor, and leaves it at the first that is not. */
static int read_messages(struct rib *rib, struct bmp_stream *stream, struct cursor *bytes,
			 uint64_t wall_ms)
{
	int err = 0;

	while (!err && bytes->left >= BMP_HEADER_LEN) {
		uint32_t len = message_len(bytes->at);

		stream->damage = check_header(rib, stream, bytes->at);
		if (stream->damage)
			bytes->left = 0;
		if (stream->damage || len > bytes->left)
			break;
		err = bmp_read_message(rib, stream, cursor_take(bytes, len), wall_ms);
		stream->offset += len;
		stream->messages++;
	}
	return err;
}

int bmp_feed(struct rib *rib, struct bmp_stream *stream, const uint8_t *data, size_t len,
	     uint64_t wall_ms)
{
	struct cursor bytes = { data, len };
	int err;

	if (stream->damage || !len)
		return 0;
	rib->bytes += len;
	if (rib->bytes > BMP_MAX_BYTES)
		return fail_input("the BMP data is over the limit of %s",
				  format_bytes(BMP_MAX_BYTES).text);
	rib->buffered -= stream->partial.capacity;
	if (stream->partial.count) {
		vec_reserve(&stream->partial, stream->partial.count + len);
		memcpy(stream->partial.items + stream->partial.count, data, len);
		bytes = (struct cursor){ stream->partial.items, stream->partial.count + len };
	}
	err = read_messages(rib, stream, &bytes, wall_ms);
	if (err || !bytes.left) {
		vec_free(&stream->partial);
		return err;
	}
	vec_reserve(&stream->partial, bytes.left);
	if (bytes.at != stream->partial.items)
		memmove(stream->partial.items, bytes.at, bytes.left);
	stream->partial.count = bytes.left;
	rib->buffered += stream->partial.capacity;
	if (rib->buffered > BMP_MAX_BUFFERED)
		return fail_input("unfinished BMP messages are over the limit of %s",
				  format_bytes(BMP_MAX_BUFFERED).text);
	return 0;
}

void bmp_restart(struct rib *rib, struct bmp_stream *stream)
{
	rib->buffered -= stream->partial.capacity;
	stream->offset += stream->partial.count;
	vec_free(&stream->partial);
	stream->damage = NULL;
}

void bmp_close(struct rib *rib, struct bmp_stream *stream)
{
	const char *damage = stream->damage;

	if (stream->partial.count)
		damage = arena_printf(&rib->arena, "the message at byte %s is cut short",
				      format_count(stream->offset).text);
	bmp_restart(rib, stream);
	stream->damage = damage;
	if (TAKE(stream->has_router, false))
		rib->routers.items[stream->router].open_connections--;
}

int bmp_close_only(struct rib *rib, struct bmp_stream *stream, const char *name)
{
	bmp_close(rib, stream);
	if (stream->messages && stream->damage)
		return fail_input("%s cannot be read to its end: %s", name, stream->damage);
	if (!stream->messages)
		return fail_input("%s is neither BMP nor a capture: %s", name,
				  stream->damage ? stream->damage : "it is empty");
	return 0;
}

/* In the middle of a segment, only a BGP marker at the right offset identifies a message. */
static bool looks_like_message(struct cursor bytes, bool starts_segment)
{
	uint64_t version = cursor_number(&bytes, 1), len = cursor_number(&bytes, 4);
	uint64_t type = cursor_number(&bytes, 1);
	struct cursor peer = bytes;

	if (!is_known_version(version) || len < BMP_HEADER_LEN || len > BMP_MAX_MESSAGE ||
	    type >= BMP_OTHER || !bytes.left)
		return false;
	if (type == BMP_INITIATION || type == BMP_TERMINATION)
		return starts_segment && !bytes.at[0] && len <= UINT16_MAX;
	cursor_take(&bytes, BMP_PEER_HEADER_LEN + (type == BMP_PEER_UP ? PEER_UP_OPEN_OFFSET : 0));
	if (peer.at[0] > BMP_PEER_LOC_RIB || len <= BMP_HEADER_LEN + BMP_PEER_HEADER_LEN)
		return false;
	return starts_segment || bgp_has_marker(bytes);
}

size_t bmp_find_start(const uint8_t *data, size_t len)
{
	size_t at = 0;

	while (at < len && !(is_known_version(data[at]) &&
			     looks_like_message((struct cursor){ data + at, len - at }, !at)))
		at++;
	return at;
}

int bmp_read_buffer(struct rib *rib, const uint8_t *data, size_t len)
{
	struct bmp_stream stream = {};
	int err = bmp_feed(rib, &stream, data, len, 0);
	int ended = bmp_close_only(rib, &stream, "the buffer");

	return err ? err : ended;
}
