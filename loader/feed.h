/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A subscription to the live feed: a ring buffer of one's own, on a lease. */
#pragma once

#include "loader/instance.h"

struct feed;

/* `size` covers the whole record, whose kind says what it is. Non-zero stops feed_poll(). */
typedef int (*feed_handler)(void *context, const struct fp_record *record, size_t size);

/* `kinds` has a bit per enum fp_record_kind. */
int feed_open(struct instance *instance, uint32_t kinds, feed_handler handler, void *context,
	      struct feed **feed);
/* Waits briefly, renews the lease and hands over what has arrived. Returns the handler's error. */
int feed_poll(struct feed *feed);
/* Records that did not fit in the ring. */
uint64_t feed_dropped(const struct feed *feed);
/* How often the reader stalled past its lease, missing an unknown number of records. */
unsigned int feed_lapses(const struct feed *feed);
void feed_close(struct feed **feed);
