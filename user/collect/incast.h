/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The incasts that the kernel has recorded. */
#pragma once
#include "loader/instance/instance.h"
#include "user/model/incast.h"

/* Fetches a record by its id. Returns false if it has been overwritten. */
bool incast_fetch(const struct instance *instance, uint64_t id, struct arena *arena,
		  struct incast *incast);
/* Appends the recorded incasts that overlap a span of the instance's clock. */
void incasts_collect(const struct instance *instance, uint64_t from_ns, uint64_t to_ns,
		     struct arena *arena, incasts_t *incasts);
