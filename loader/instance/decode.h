/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Walks a map by its BTF type information, for `dump`. */
#pragma once

#include "loader/instance/instance.h"

/* `open` and `close` bracket an object. `name` is NULL for a map's entry. */
struct map_visitor {
	void (*open)(void *context, const char *name);
	void (*close)(void *context);
	void (*number)(void *context, const char *name, uint64_t value, bool is_signed);
	void (*text)(void *context, const char *name, const char *value);
	void (*address)(void *context, const char *name, const union fp_addr *value);
	void *context;
};

/*
 * Visits each entry that is not all zeros, as an object of "index" (or "cpu") and "value". Arrays
 * within become objects keyed by index, again without their zeros. The probe key is withheld.
 */
int map_decode(const struct instance *instance, enum map_id id, const struct map_visitor *visitor);
