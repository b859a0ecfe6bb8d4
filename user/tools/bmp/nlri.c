// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/bmp/nlri.h"

#include <stdio.h>

#define AFI_IPV6 2
#define AFI_L2VPN 25
#define SAFI_LABELLED 4
#define SAFI_EVPN 70
#define SAFI_VPN 128
#define MAPPED_BITS 96
#define LABEL_LEN 3
#define PATH_ID_LEN 4
#define ESI_LEN 10
#define ETHERNET_TAG_LEN 4
#define EVPN_MAC_IP 2
#define EVPN_PREFIX 5
#define EVPN_IPV4_PREFIX_LEN 34
#define EVPN_IPV6_PREFIX_LEN 58

static const struct family {
	uint16_t afi;
	uint8_t safi;
	uint8_t address_len; /* 0 for EVPN */
	bool labelled, vpn;
} families[] = {
	{ .afi = AFI_IPV4, .safi = SAFI_UNICAST, .address_len = 4 },
	{ .afi = AFI_IPV6, .safi = SAFI_UNICAST, .address_len = 16 },
	{ .afi = AFI_IPV4, .safi = SAFI_LABELLED, .address_len = 4, .labelled = true },
	{ .afi = AFI_IPV6, .safi = SAFI_LABELLED, .address_len = 16, .labelled = true },
	{ .afi = AFI_IPV4, .safi = SAFI_VPN, .address_len = 4, .labelled = true, .vpn = true },
	{ .afi = AFI_IPV6, .safi = SAFI_VPN, .address_len = 16, .labelled = true, .vpn = true },
	{ .afi = AFI_L2VPN, .safi = SAFI_EVPN },
};

uint32_t family_bit(uint16_t afi, uint8_t safi)
{
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		if (families[i].afi == afi && families[i].safi == safi)
			return 1U << i;
	return 0;
}

struct prefix prefix_masked(const union fp_addr *addr, unsigned len)
{
	struct prefix prefix = { .len = len };

	memcpy(prefix.addr.bytes, addr->bytes, len / 8);
	if (len % 8)
		prefix.addr.bytes[len / 8] = addr->bytes[len / 8] & 0xff00 >> len % 8;
	return prefix;
}

struct short_text format_prefix(const struct prefix *prefix)
{
	struct short_text result = format_address(&prefix->addr);
	size_t len = strlen(result.text);

	snprintf(result.text + len, sizeof(result.text) - len, "/%u",
		 (unsigned)prefix->len - (addr_is_ipv4(&prefix->addr) ? MAPPED_BITS : 0));
	return result;
}

static void add_to_tag(struct bgp_route *route, struct cursor part)
{
	size_t len = MIN(part.left, sizeof(route->tag) - route->tag_len);

	memcpy(route->tag + route->tag_len, part.at, len);
	route->tag_len += len;
}

static bool set_prefix(struct bgp_route *route, struct cursor bytes, size_t address_len, long bits)
{
	union fp_addr addr = FP_ADDR_IPV4(0, 0, 0, 0);

	if (bytes.overrun || bits < 0 || bits > 8 * (long)address_len)
		return false;
	memcpy(addr.bytes + sizeof(addr) - address_len, bytes.at, bytes.left);
	route->prefix = prefix_masked(&addr, bits + 8 * (sizeof(addr) - address_len));
	route->has_prefix = true;
	return true;
}

static bool read_ip_route(struct cursor *list, const struct family *family, struct bgp_route *route)
{
	long bits = (long)cursor_number(list, 1);
	struct cursor body = cursor_take(list, DIV_ROUND_UP(bits, 8));
	bool bottom = !family->labelled;

	/* A withdrawal has one label, whose value means nothing. */
	for (; !bottom && !body.overrun; bits -= 8 * LABEL_LEN)
		bottom = cursor_number(&body, LABEL_LEN) & 1 || route->withdrawn;
	if (family->vpn) {
		add_to_tag(route, cursor_take(&body, RD_LEN));
		bits -= 8 * RD_LEN;
	}
	return set_prefix(route, body, family->address_len, bits);
}

/* The segment, gateway and labels are attributes of types 2 and 5, and no part of their keys. */
static bool read_evpn_route(struct cursor *list, struct bgp_route *route)
{
	struct cursor type = cursor_take(list, 1), body = cursor_counted(list, 1);
	size_t len = body.left, address_len;
	long bits;

	if (list->overrun || len < RD_LEN)
		return false;
	add_to_tag(route, type);
	if (type.at[0] != EVPN_MAC_IP && type.at[0] != EVPN_PREFIX) {
		/* Type 1 ends in a label, which its withdrawal need not repeat. */
		add_to_tag(route, cursor_take(&body, len - (type.at[0] == 1 ? LABEL_LEN : 0)));
		return true;
	}
	add_to_tag(route, cursor_take(&body, RD_LEN));
	cursor_take(&body, ESI_LEN);
	add_to_tag(route, cursor_take(&body, ETHERNET_TAG_LEN));
	if (type.at[0] == EVPN_MAC_IP) {
		add_to_tag(route, cursor_take(&body, 1 + FP_MAC_LEN));
		bits = (long)cursor_number(&body, 1);
		if (bits != 32 && bits != 128)
			return !bits && !body.overrun;
		address_len = bits / 8;
	} else {
		if (len != EVPN_IPV4_PREFIX_LEN && len != EVPN_IPV6_PREFIX_LEN)
			return false;
		bits = (long)cursor_number(&body, 1);
		address_len = len == EVPN_IPV4_PREFIX_LEN ? 4 : 16;
	}
	return set_prefix(route, cursor_take(&body, address_len), address_len, bits);
}

static bool read_list(struct cursor list, size_t family, bool path_ids,
		      const struct bgp_route *model, struct bgp_update *update)
{
	size_t before = update->routes.count, defaults = 0;
	bool good = true;

	while (list.left && good) {
		struct bgp_route *route = vec_push(&update->routes, *model);

		route->tag[route->tag_len++] = family;
		if (path_ids)
			add_to_tag(route, cursor_take(&list, PATH_ID_LEN));
		/* A path id that is misread as routes makes several default routes. */
		defaults += !path_ids && list.left && !list.at[0];
		good = defaults < 2 && (families[family].address_len ?
						read_ip_route(&list, &families[family], route) :
						read_evpn_route(&list, route));
	}
	if (!good)
		update->routes.count = before;
	return good;
}

/* Chooses how to read a list that is valid both with path identifiers and without. */
static bool guess_path_ids(struct cursor list, uint32_t family, const struct bgp_encoding *encoding)
{
	struct path_id_usage *usage = encoding->usage;

	if (encoding->omits_path_ids || !(encoding->path_ids & family)) {
		usage->expected_absent |= family;
		return false;
	}
	/* Routers count identifiers up from zero, whereas a route starts with its length. */
	if (list.at[0]) {
		usage->guessed_absent |= family;
		return false;
	}
	usage->guessed_present |= family;
	return true;
}

/* Reads the list both ways, and records what that shows of the router's habit. */
static bool detect_path_ids(struct cursor list, uint32_t family,
			    const struct bgp_encoding *encoding, const struct bgp_route *model)
{
	struct bgp_update trial = {};
	bool with = read_list(list, __builtin_ctz(family), true, model, &trial);
	bool without = read_list(list, __builtin_ctz(family), false, model, &trial);

	vec_free(&trial.routes);
	if (with && without)
		return guess_path_ids(list, family, encoding);
	if (with)
		encoding->usage->present |= family;
	if (without)
		encoding->usage->absent |= family;
	return with;
}

bool nlri_read(struct cursor list, uint32_t family, const struct bgp_encoding *encoding,
	       const struct bgp_route *model, struct bgp_update *update)
{
	const struct path_id_usage *usage = encoding->usage;
	bool path_ids = usage->present & family;
	size_t index = __builtin_ctz(family);

	/* There are none if the Peer Up was seen and did not negotiate them. */
	if (!list.left || (encoding->own_as && !(encoding->path_ids & family)))
		return read_list(list, index, false, model, update);
	if (!((usage->present | usage->absent) & family))
		path_ids = detect_path_ids(list, family, encoding, model);
	return read_list(list, index, path_ids, model, update) ||
	       read_list(list, index, !path_ids, model, update);
}
