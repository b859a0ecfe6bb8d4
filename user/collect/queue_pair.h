/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The owners of this machine's RoCE queue pairs. */
#pragma once

#include "user/model/queue_pair.h"

/* Adds those whose processes can be read from here, and sorts the list. Records no error. */
void queue_pairs_collect(struct arena *arena, queue_pair_owners_t *owners);
