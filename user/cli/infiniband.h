/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The InfiniBand options of `doctor`, `snapshot` and `metrics`. */
#pragma once

#include "user/cli/command.h"
#include "user/collect/infiniband.h"

extern struct ib_request ib_request;
/* They fill that in. */
extern const struct option ib_options[];
