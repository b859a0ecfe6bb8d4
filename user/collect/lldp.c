// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/lldp.h"

#include <arpa/inet.h>
#include <string.h>

#include "maps/wire.h"
#include "user/lib/units.h"

#define LEAST_FRAME 60
#define LONGEST_TEXT 255

enum tlv_type {
	TLV_END,
	TLV_CHASSIS,
	TLV_PORT,
	TLV_TTL,
	TLV_DESCRIPTION,
	TLV_NAME,
	TLV_TYPES
};

#define CHASSIS_MAC 4
#define PORT_MAC 3
#define PORT_NAME 5

struct tlv {
	const uint8_t *value;
	size_t len;
};

static const char *text_of(struct tlv tlv, struct arena *arena)
{
	return tlv.len && tlv.value[0] ? arena_text(arena, (const char *)tlv.value, tlv.len) : NULL;
}

static const char *identifier_of(struct tlv tlv, uint8_t mac_subtype, struct arena *arena)
{
	if (tlv.len == 1 + FP_MAC_LEN && tlv.value[0] == mac_subtype)
		return arena_strdup(arena, format_mac(tlv.value + 1).text);
	return tlv.len ? text_of((struct tlv){ tlv.value + 1, tlv.len - 1 }, arena) : NULL;
}

uint32_t lldp_parse(const uint8_t *frame, size_t len, struct arena *arena,
		    struct neighbour *neighbour)
{
	struct tlv tlvs[TLV_TYPES] = {};

	/* The frame may be cut short, so a TLV that runs past its end only ends the list. */
	for (size_t at = sizeof(struct fp_eth); at + 2 <= len;) {
		struct tlv tlv = { frame + at + 2, (frame[at] & 1) << 8 | frame[at + 1] };
		uint8_t type = frame[at] >> 1;

		at += 2 + tlv.len;
		if (type == TLV_END || at > len)
			break;
		if (type < TLV_TYPES)
			tlvs[type] = tlv;
	}
	*neighbour = (struct neighbour){ text_of(tlvs[TLV_NAME], arena),
					 identifier_of(tlvs[TLV_PORT], PORT_MAC, arena),
					 text_of(tlvs[TLV_DESCRIPTION], arena),
					 identifier_of(tlvs[TLV_CHASSIS], CHASSIS_MAC, arena) };
	if (!neighbour->node)
		neighbour->node = neighbour->chassis;
	if (!neighbour->chassis || !neighbour->port || tlvs[TLV_TTL].len < 2)
		return 0;
	return tlvs[TLV_TTL].value[0] << 8 | tlvs[TLV_TTL].value[1];
}

/* `subtype` is 0 where the type has none. */
static uint8_t *put_tlv(uint8_t *at, enum tlv_type type, uint8_t subtype, const void *value,
			size_t len)
{
	*at++ = type << 1 | (len + !!subtype) >> 8;
	*at++ = len + !!subtype;
	if (subtype)
		*at++ = subtype;
	return mempcpy(at, value, len);
}

size_t lldp_build(const uint8_t mac[6], uint32_t chassis, const char *node, const char *port,
		  uint8_t frame[LLDP_MAX_FRAME])
{
	struct fp_eth eth = { { 0x01, 0x80, 0xc2, 0, 0, 0x0e }, .type = htons(FP_ETH_LLDP) };
	const uint8_t id[FP_MAC_LEN] = { 0x02, 0xfa, 0xb1, 0, chassis >> 8, chassis };
	const uint16_t longest = UINT16_MAX;
	uint8_t *at;

	memcpy(eth.src, mac, FP_MAC_LEN);
	at = mempcpy(memset(frame, 0, LLDP_MAX_FRAME), &eth, sizeof(eth));
	at = put_tlv(at, TLV_CHASSIS, CHASSIS_MAC, id, sizeof(id));
	at = put_tlv(at, TLV_PORT, PORT_NAME, port, strnlen(port, LONGEST_TEXT));
	at = put_tlv(at, TLV_TTL, 0, &longest, sizeof(longest));
	at = put_tlv(at, TLV_NAME, 0, node, strnlen(node, LONGEST_TEXT));
	return MAX(at + 2 - frame, LEAST_FRAME);
}
