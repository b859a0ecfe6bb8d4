/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The part of configure() that lists the senders which the reflector answers. */
#pragma once

#include "loader/instance/configure.h"

int reflector_table_check(const struct reflection *reflection);
void reflector_table_write(struct fp_reflector *reflector, const struct reflection *reflection);
