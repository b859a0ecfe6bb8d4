/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Decodes lists of routes: unicast, labelled, VPN and EVPN. */
#pragma once

#include "user/tools/bmp/bgp.h"

#define AFI_IPV4 1
#define SAFI_UNICAST 1
#define RD_LEN 8

/* Returns the family's bit in a set of families, or 0 if the family is not decoded. */
uint32_t family_bit(uint16_t afi, uint8_t safi);

/* Appends a copy of `model` for each route. Returns false if the list is malformed. */
bool nlri_read(struct cursor list, uint32_t family, const struct bgp_encoding *encoding,
	       const struct bgp_route *model, struct bgp_update *update);
