/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Lists of routes: unicast, labelled, VPN and EVPN. */
#pragma once

#include "user/tools/bmp/bgp.h"

#define AFI_IPV4 1
#define SAFI_UNICAST 1
#define RD_LEN 8

/* 0 for a family that is not decoded. */
uint32_t family_bit(uint16_t afi, uint8_t safi);

/* Appends a copy of `model` for each route. Returns false if the list is malformed. */
bool nlri_read(struct cursor list, uint32_t family, const struct bgp_dialect *dialect,
	       const struct bgp_route *model, struct bgp_update *update);
