/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What a topology can tell the collector of its switches. */
#pragma once
#include "loader/instance/configure.h"
#include "user/fabric/topology.h"

/* Sets the collection's ports, which the caller frees. They point into the topology. */
void collection_declare(const struct topology *topology, struct collection *collection);
