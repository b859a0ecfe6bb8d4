/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A subscription to the live feed: a ring buffer of one's own, on a lease. */
#pragma once

#include "loader/instance/instance.h"

struct feed;

/* Subscribes to the records in `kinds`, which has a bit per enum fp_record_kind. */
int feed_open(struct instance *instance, uint32_t kinds, record_handler handler, void *context,
	      struct feed **feed);
/* Waits briefly, renews the lease and hands over what has arrived. Returns the handler's error. */
int feed_poll(struct feed *feed);
/* The number of records that did not fit in the ring. */
uint64_t feed_dropped(const struct feed *feed);
/* Tells the user of dropped records, and of any time that the reader stalled past its lease. */
void feed_tell_losses(const struct feed *feed);
void feed_close(struct feed **feed);
