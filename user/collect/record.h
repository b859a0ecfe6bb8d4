/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Looks up what the kernel's records refer to. */
#pragma once
#include "loader/instance/instance.h"
#include "user/model/record.h"

/* The name of this node's port that the record belongs to. */
const char *record_port_name(const struct instance *instance, const struct fp_record *raw);
/* The result points into `raw`, the instance and `arena`. */
struct record record_collect(const struct instance *instance, const struct fp_record *raw,
			     struct arena *arena);
