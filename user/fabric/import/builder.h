/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the two halves of survey_build() share: build.c makes the links, settings.c the rest. */
#pragma once

#include "user/fabric/import/registry.h"

struct builder {
	struct survey *survey;
	struct registry registry;
	struct topology *topology;
	VEC(struct origin) link_origins;
	struct names uns;	 /* the uNs that are taken */
	VEC(uint32_t) un_owners; /* indexed by the uN's number */
};

#define conflict(self, origin, ...) \
	origin_remark((self)->survey, REMARK_CONFLICT, origin, __VA_ARGS__)

/* The port that a fact is about, if it has a link; else NONE. */
uint32_t builder_cabled_port(struct builder *self, const struct fact *fact);
/* Sets a link's speed, unless it has another. A speed of 0 is none. */
void builder_set_speed(struct builder *self, struct topo_link *link, uint64_t speed_bps,
		       struct origin origin);
/* Gives the nodes and ports their SIDs, addresses and other settings, once the links are in. */
void builder_apply_facts(struct builder *self);
