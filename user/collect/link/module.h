/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads a pluggable module's memory, as SFF-8636 or CMIS lays it out. */
#pragma once

#include "user/model/light.h"

struct module_bus {
	/* Reads exactly these bytes of a page, or returns a negative errno. */
	int (*read)(void *context, uint8_t page, uint8_t offset, uint8_t *data, size_t len);
	void *context;
};

/*
 * Brings `module` up to date. It holds an earlier reading or zeros, and while the serial is the
 * same its names, thresholds and first readings are kept. It is left empty if there is no module of
 * a known type, or if that was pulled meanwhile. No byte with latched flags is read, since that
 * would clear them.
 */
void module_read(const struct module_bus *bus, struct fp_module *module);
