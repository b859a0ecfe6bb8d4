/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What one node is to probe. It is all that `attach` needs, and what `plan --out` stores. */
#pragma once

#include "loader/configure.h"
#include "user/output/json.h"
#include "user/util/arena.h"
#include "user/util/vec.h"

#define PLAN_FORMAT "fabprobe-plan"
#define PLAN_VERSION 1
#define PLAN_MAX_PERIOD 1000

struct plan_port {
	const char *name; /* of the interface */
	uint64_t speed_bps;
	uint8_t gateway_mac[FP_MAC_LEN];
	bool has_gateway;
};

/* How a probe is addressed: IPv6 in IPv6, with perhaps an SRH of one segment between. */
struct addressing {
	union fp_addr source;
	union fp_addr destination;
	union fp_addr inner_source;
	union fp_addr inner_destination;
	union fp_addr segment;
	bool has_segment;
};

struct plan_path {
	uint32_t port;	 /* index into the plan's */
	uint32_t period; /* in intervals */
	const char *route[FP_MAX_ROUTE];
	size_t route_len;
	struct addressing addressing;
};

/* Names belong to the topology it was made from, or else to the arena. */
struct plan {
	const char *node;
	uint8_t dscp;
	VEC(struct plan_port) ports;
	VEC(struct plan_path) paths;
	struct arena arena;
};

void plan_free(struct plan *plan);

/* Writes the plan's paths as elements of a list that is open. */
void plan_write_paths(const struct plan *plan, struct json *json);
/* Writes all but the paths, as keys of an object that is open. */
void plan_write_header(const struct plan *plan, struct json *json);
int plan_read(const char *path, struct plan *plan);

/* Builds a path's headers. The request points into the path. */
void plan_path_request(const struct plan *plan, const struct plan_path *path,
		       struct path_request *request);
/* Adds the plan's interfaces and paths. The caller frees request->paths. */
int plan_request(const struct plan *plan, struct request *request);
