/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Carries a map's values over into one of another layout, field by field, as their BTF names them.
 */
#pragma once
#include "loader/base/base.h"

/* Fields that are new stay zero, those that are gone are dropped, and a number keeps its value in a
 * new width. */
int map_migrate(int from_fd, int to_fd);
