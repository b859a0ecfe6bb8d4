/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A subscription to the live feed: a ring buffer of one's own, on a lease. */
#pragma once

#include "loader/instance/instance.h"

struct feed;

/* `kinds` has a bit per enum fp_record_kind. */
int feed_open(struct instance *instance, uint32_t kinds, record_handler handler, void *context,
	      struct feed **feed);
/* Waits briefly, renews the lease and hands over what has arrived. Returns the handler's error. */
int feed_poll(struct feed *feed);
/* Records that did not fit in the ring. */
uint64_t feed_dropped(const struct feed *feed);
/* Says so, and if the reader stalled past its lease, missing an unknown number. */
void feed_tell_losses(const struct feed *feed);
void feed_close(struct feed **feed);
