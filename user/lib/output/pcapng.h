/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Writes sampled headers as pcapng, with an interface per port and nanosecond times. */
#pragma once

#include <stdio.h>

#include "loader/base/base.h"
#include "maps/config.h"
#include "maps/feed.h"

struct pcapng {
	FILE *out;
	const char *path;
	uint32_t interfaces;
	uint64_t written, reserved; /* bytes */
	int error;
	uint32_t interface_of[FP_MAX_PORTS + 1]; /* plus one; 0 until described */
};

/* "-" is stdout. */
int pcapng_open(struct pcapng *file, const char *path);
/* Describes the port unless that is done, and returns its number in the file. */
uint32_t pcapng_interface(struct pcapng *file, uint32_t port, const char *name);
void pcapng_add(struct pcapng *file, const struct fp_sample *sample, const char *port_name,
		uint64_t wall_ns);
/* Reports any write that has failed so far. */
int pcapng_flush(struct pcapng *file);
void pcapng_close(struct pcapng *file);
