/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* InfiniBand fabrics as JSON. */
#pragma once

#include "user/analysis/infiniband/fabric.h"
#include "user/lib/output/json.h"

/* Writes the list "ib_fabrics" into the open object, unless there is no fabric. */
void ib_fabrics_write(const struct ib_fabrics *fabrics, struct json *json);
