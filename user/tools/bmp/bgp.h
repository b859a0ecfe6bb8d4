/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Decodes the parts of BGP's messages that say who announced which prefix, by which next hop. */
#pragma once

#include "user/lib/units.h"
#include "user/lib/vec.h"
#include "user/tools/bmp/cursor.h"

#define BGP_MARKER_LEN 16

/* IPv4 is mapped into IPv6, and its length counts those 96 bits. A hash key, with no padding. */
struct prefix {
	union fp_addr addr;
	uint64_t len;
};

/* Whether the address is 0.0.0.0 or ::. */
static inline bool addr_is_unspecified(const union fp_addr *addr)
{
	return addr_is_zero(addr) || (addr_is_ipv4(addr) && !memcmp(addr->bytes + 12, "\0\0\0", 4));
}

static inline bool addr_is_link_local(const union fp_addr *addr)
{
	return addr->bytes[0] == 0xfe ||
	       (addr_is_ipv4(addr) && addr->bytes[12] == 169 && addr->bytes[13] == 254);
}

/* Clears the bits beyond `len`. */
struct prefix prefix_masked(const union fp_addr *addr, unsigned len);
struct short_text format_prefix(const struct prefix *prefix);

/* Sets of address families are masks of family_bit(). */
struct bgp_open {
	uint32_t as;
	union fp_addr id;
	struct cursor hostname;
	uint32_t sends_path_ids, takes_path_ids;
};

struct bgp_route {
	bool withdrawn;
	bool has_prefix; /* some EVPN routes have none */
	struct prefix prefix;
	union fp_addr next_hop;
	/* With the prefix, this tells a peer's paths apart: family, path id, RD, EVPN's fields. */
	uint8_t tag[64];
	size_t tag_len;
};

/*
 * Whether one table's updates carry ADD-PATH identifiers. A router may leave them out of BMP
 * although it negotiated them, and some lists of routes are valid either way. Each field is a set
 * of families.
 */
struct path_id_usage {
	uint32_t present, absent; /* as shown by a list that is valid only one way */
	/* A list was valid both ways, and there was reason to expect none. */
	uint32_t expected_absent;
	uint32_t guessed_present,
		guessed_absent; /* a list was valid both ways, and nothing decided */
};

/* Whether a list of routes may have been read the wrong way. */
static inline bool path_ids_are_in_doubt(const struct path_id_usage *usage)
{
	return (usage->expected_absent & usage->present) |
	       (usage->guessed_present & ~usage->present) |
	       (usage->guessed_absent & ~usage->absent);
}

/* What the session negotiated. `own_as` is 0 where its Peer Up was not seen. */
struct bgp_encoding {
	uint32_t path_ids;
	uint32_t own_as;
	bool short_as;
	bool omits_path_ids;	     /* the router is of a make that never puts them in BMP */
	struct path_id_usage *usage; /* updated by each list that is read */
};

struct bgp_update {
	VEC(struct bgp_route) routes; /* withdrawals first */
	union fp_addr originator;     /* zero unless reflected */
	uint32_t as_hops;	      /* not counting the receiver's own AS in front */
	bool other_family;	      /* it has routes of a family that is not decoded */
};

bool bgp_has_marker(struct cursor cursor);
/* Each takes one message from the cursor, and returns false if that is malformed. */
bool bgp_read_open(struct cursor *cursor, struct bgp_open *open);
bool bgp_read_update(struct cursor *cursor, const struct bgp_encoding *encoding,
		     struct bgp_update *update);
/* Returns the reason that a NOTIFICATION gives, or NULL if the cursor is not at one. */
const char *bgp_read_notification(struct cursor *cursor);
