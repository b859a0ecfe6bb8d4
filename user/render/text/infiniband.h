/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* InfiniBand fabrics and their subnet managers, as a table. */
#pragma once

#include "user/analysis/infiniband/fabric.h"

/* Prints nothing if there is no fabric. */
void ib_fabrics_print(const struct ib_fabrics *fabrics);
