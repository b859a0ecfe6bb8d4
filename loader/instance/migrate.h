/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Copies a map's values into a map of another layout, matching fields by their BTF names. */
#pragma once
#include "loader/base/base.h"

/* New fields stay zero, removed fields are dropped, and a number keeps its value at a new width. */
int map_migrate(int from_fd, int to_fd);
