// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/bmp/bgp.h"

#include "user/tools/bmp/nlri.h"

#define BGP_HEADER_LEN 19
#define PARAMETER_CAPABILITIES 2
#define EXTENDED_PARAMETERS 255
#define ATTRIBUTE_IS_LONG 0x10
#define NOTIFICATION_CEASE 6

enum bgp_type {
	BGP_OPEN = 1,
	BGP_UPDATE,
	BGP_NOTIFICATION,
};

enum capability {
	CAPABILITY_LONG_AS = 65,
	CAPABILITY_ADD_PATH = 69,
	CAPABILITY_HOSTNAME = 73,
};

enum attribute {
	ATTRIBUTE_AS_PATH = 2,
	ATTRIBUTE_NEXT_HOP = 3,
	ATTRIBUTE_ORIGINATOR = 9,
	ATTRIBUTE_REACH = 14,
	ATTRIBUTE_UNREACH = 15,
	ATTRIBUTES,
};

bool bgp_has_marker(struct cursor cursor)
{
	uint64_t first = cursor_number(&cursor, BGP_MARKER_LEN / 2);

	return (first & cursor_number(&cursor, BGP_MARKER_LEN / 2)) == UINT64_MAX;
}

static struct cursor take_message(struct cursor *cursor, enum bgp_type type)
{
	bool marked = bgp_has_marker(cursor_take(cursor, BGP_MARKER_LEN));
	size_t len = cursor_number(cursor, 2);

	if (!marked || cursor_number(cursor, 1) != type || len < BGP_HEADER_LEN)
		cursor->overrun = true;
	return cursor_take(cursor, len - BGP_HEADER_LEN);
}

static uint32_t read_family(struct cursor *cursor)
{
	uint16_t afi = cursor_number(cursor, 2);

	return family_bit(afi, cursor_number(cursor, 1));
}

static void read_capabilities(struct cursor list, struct bgp_open *open)
{
	while (list.left) {
		uint8_t code = cursor_number(&list, 1);
		struct cursor value = cursor_counted(&list, 1);

		if (code == CAPABILITY_LONG_AS && value.left == 4)
			open->as = cursor_number(&value, 4);
		if (code == CAPABILITY_HOSTNAME)
			open->hostname = cursor_counted(&value, 1);
		while (code == CAPABILITY_ADD_PATH && value.left) {
			uint32_t family = read_family(&value);
			uint8_t directions = cursor_number(&value, 1);

			open->takes_path_ids |= directions & 1 ? family : 0;
			open->sends_path_ids |= directions & 2 ? family : 0;
		}
	}
}

bool bgp_read_open(struct cursor *cursor, struct bgp_open *open)
{
	struct cursor body = take_message(cursor, BGP_OPEN), parameters;
	size_t width = 1;

	cursor_take(&body, 1);
	*open = (struct bgp_open){ .as = cursor_number(&body, 2) };
	cursor_take(&body, 2);
	open->id = cursor_address(&body, 4);
	/* RFC 9072's lengths of two bytes. */
	if (body.left >= 2 && body.at[0] && body.at[1] == EXTENDED_PARAMETERS)
		width = cursor_take(&body, 2).left;
	parameters = cursor_counted(&body, width);
	while (parameters.left) {
		uint8_t type = cursor_number(&parameters, 1);
		struct cursor value = cursor_counted(&parameters, width);

		if (type == PARAMETER_CAPABILITIES)
			read_capabilities(value, open);
	}
	return !parameters.overrun;
}

/* An AS that prepends itself counts once. FRR shows a path with its own AS in front. */
static uint32_t count_as_hops(struct cursor path, const struct bgp_encoding *encoding)
{
	size_t width = encoding->short_as ? 2 : 4;
	uint32_t hops = 0, previous = encoding->own_as;

	while (path.left) {
		struct cursor numbers;

		cursor_take(&path, 1);
		numbers = cursor_take(&path, cursor_number(&path, 1) * width);
		while (numbers.left) {
			uint32_t as = cursor_number(&numbers, width);

			hops += TAKE(previous, as) != as;
		}
	}
	return hops;
}

/* There may be an RD before the address, and a link-local address after it. */
static union fp_addr read_next_hop(struct cursor hop)
{
	if (hop.left % (RD_LEN + 4) == 0)
		cursor_take(&hop, RD_LEN);
	return cursor_address(&hop, hop.left == 4 ? 4 : 16);
}

static bool read_multiprotocol(struct cursor value, bool withdrawn,
			       const struct bgp_encoding *encoding, struct bgp_update *update)
{
	struct bgp_route model = { withdrawn };
	uint32_t family;

	if (!value.at)
		return true;
	family = read_family(&value);
	if (!withdrawn) {
		model.next_hop = read_next_hop(cursor_counted(&value, 1));
		cursor_take(&value, 1);
	}
	update->other_family |= !family && value.left;
	return !value.overrun && (!family || nlri_read(value, family, encoding, &model, update));
}

bool bgp_read_update(struct cursor *cursor, const struct bgp_encoding *encoding,
		     struct bgp_update *update)
{
	struct cursor body = take_message(cursor, BGP_UPDATE), withdrawn = cursor_counted(&body, 2);
	struct cursor list = cursor_counted(&body, 2), found[ATTRIBUTES] = {};
	uint32_t ipv4 = family_bit(AFI_IPV4, SAFI_UNICAST);
	struct bgp_route announced = {};

	while (list.left) {
		uint8_t flags = cursor_number(&list, 1), type = cursor_number(&list, 1);
		struct cursor value = cursor_counted(&list, flags & ATTRIBUTE_IS_LONG ? 2 : 1);

		if (type < ATTRIBUTES && !found[type].at)
			found[type] = value;
	}
	update->routes.count = 0;
	update->other_family = false;
	update->as_hops = count_as_hops(found[ATTRIBUTE_AS_PATH], encoding);
	update->originator = cursor_address(&found[ATTRIBUTE_ORIGINATOR], 4);
	announced.next_hop = cursor_address(&found[ATTRIBUTE_NEXT_HOP], 4);
	return !list.overrun &&
	       nlri_read(withdrawn, ipv4, encoding, &(struct bgp_route){ true }, update) &&
	       read_multiprotocol(found[ATTRIBUTE_UNREACH], true, encoding, update) &&
	       nlri_read(body, ipv4, encoding, &announced, update) &&
	       read_multiprotocol(found[ATTRIBUTE_REACH], false, encoding, update);
}

const char *bgp_read_notification(struct cursor *cursor)
{
	static const char *const errors[] = {
		"an unknown error",
		"a bad message header",
		"a bad OPEN",
		"a bad UPDATE",
		"hold timer expired",
		"a state machine error",
		"cease",
		"a bad route refresh",
		"send hold timer expired",
	};
	static const char *const ceases[] = {
		"cease",
		"too many prefixes",
		"administrative shutdown",
		"peer removed",
		"administrative reset",
		"connection rejected",
		"configuration changed",
		"connection collision",
		"out of resources",
		"hard reset",
		"BFD down",
	};
	struct cursor body = take_message(cursor, BGP_NOTIFICATION);
	size_t code = cursor_number(&body, 1), subcode = cursor_number(&body, 1);

	if (body.overrun)
		return NULL;
	if (code == NOTIFICATION_CEASE && subcode < ARRAY_SIZE(ceases))
		return ceases[subcode];
	return errors[code < ARRAY_SIZE(errors) ? code : 0];
}
