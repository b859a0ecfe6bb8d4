/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Turns what `attach` was asked for into the contents of the maps. Makes no system call. */
#pragma once

#include "loader/instance.h"
#include "loader/link.h"

#define DEFAULT_INTERVAL_NS FP_NS_PER_MS
#define DEFAULT_TIMEOUT_NS (100 * FP_NS_PER_MS)
#define DEFAULT_SAMPLE_RATE 1024
#define MAX_SAMPLE_RATE (1U << 24)
#define DEFAULT_INCAST_THRESHOLD 0.8
/* Not STAMP's 862, where a reflector would answer, and below the ephemeral range. */
#define PROBE_UDP_PORT 8620

struct port_request {
	struct link link;
	char nic[32];
	uint64_t speed_bps; /* 0: unknown, so no incast detection */
	uint8_t gateway_mac[FP_MAC_LEN];
	bool has_gateway;
	bool probes;
	bool was_deaf; /* our program had been removed from it */
};

struct path_request {
	uint16_t port; /* index into the request's ports */
	uint16_t header_len;
	uint16_t inner_offset;
	uint16_t checksum;
	uint8_t header[FP_MAX_HEADER];
	uint32_t period; /* in intervals */
	bool essential;	 /* never rotated */
	size_t route_len;
	const char *const *route;
};

struct settings {
	uint64_t interval_ns;
	uint64_t timeout_ns;
	uint32_t budget; /* 0: by the interval */
	uint32_t max_paths;
	uint32_t sample_rate;
	double incast_threshold;
	int cpu;		/* -1: any */
	enum fp_hook_mode mode; /* FP_HOOK_NONE: the best there is */
	uint32_t size_count;
	uint16_t sizes[FP_MAX_SIZES];
};

struct request {
	const char *node;
	struct settings settings;
	struct port_request ports[FP_MAX_PORTS];
	size_t port_count;
	struct path_request *paths;
	size_t path_count;
};

struct settings settings_default(void);

/* Whether configure() can hold the request in maps of this capacity. */
int configure_check(const struct request *request, uint32_t path_capacity);

/*
 * Rewrites the configuration; paths that stay keep their slot and history. The pacer must not be
 * in a tick. Cannot fail after configure_check().
 */
void configure(struct instance *instance, const struct request *request);
