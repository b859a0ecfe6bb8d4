/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A pair of a spine's ports between which all of a node's latest probes were lost. */
#pragma once

#include "user/model/schema.h"

/* Ports are written "node:port". */
struct dead_far_leaf {
	const char *port;    /* the node's own */
	const char *ingress; /* the spine's port to the node's leaf */
	const char *egress;  /* the spine's port to the far leaf */
	uint64_t lost;	     /* within the window */
	uint64_t since_ms;
	bool never_answered;
};

extern const struct schema dead_far_leaf_schema;
