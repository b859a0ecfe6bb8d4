/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Prepares the queries by which the pacer finds a port's leaf again; see kern/probe/gateway.h. */
#pragma once

#include "loader/instance/configure.h"

/* Follows configure(), while the pacer is still held. */
void gateway_table_write(struct instance *instance, const struct request *request);
