// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/instance/feed.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <poll.h>

#include "loader/base/clock.h"
#include "loader/instance/objects.h"
#include "loader/net/library.h"

#define RING_BYTES (4U << 20)
#define LEASE_NS (3 * FP_NS_PER_S)
#define POLL_MS 100
/* Samples can arrive faster than they are handled; the lease must get renewed all the same. */
#define RECORDS_PER_POLL 8192
#define ENOUGH_FOR_NOW (-EAGAIN)

struct feed {
	struct instance *instance;
	struct ring_buffer *reader;
	record_handler handler;
	void *context;
	int ring_fd;
	uint32_t kinds;
	uint32_t generation;
	bool was_complete;
	uint32_t slot;
	struct fp_lease *lease; /* NULL while we have none */
	uint64_t expires_ns;
	uint64_t dropped_earlier, dropped;
	unsigned int lapses;
	unsigned int handled;
};

static bool lease_extend(struct fp_lease *lease, uint64_t from_ns, uint64_t to_ns)
{
	return __sync_bool_compare_and_swap(&lease->expires_ns, from_ns, to_ns);
}

/* The reader that first moves an expired lease's deadline gets the slot. */
static int lease_take(struct feed *feed)
{
	for (uint32_t slot = 0; slot < FP_FEED_SLOTS; slot++) {
		struct fp_lease *lease = &feed->instance->maps.feed->leases[slot];
		uint64_t now_ns = monotonic_ns(), old_ns = lease->expires_ns;

		if (old_ns > now_ns || !lease_extend(lease, old_ns, now_ns + LEASE_NS))
			continue;
		feed->slot = slot;
		feed->lease = lease;
		feed->expires_ns = now_ns + LEASE_NS;
		lease->kinds = 0;
		lease->pid = getpid();
		if (bpf_map_update_elem(feed->instance->fds[MAP_rings], &slot, &feed->ring_fd,
					BPF_ANY))
			return fail_errno("cannot hand a ring buffer to the kernel");
		lease->dropped = 0;
		lease->wake_bytes = RING_BYTES / 4;
		__atomic_store_n(&lease->kinds, feed->kinds, __ATOMIC_RELEASE);
		return 0;
	}
	return fail_system(-EBUSY,
			   "all %d places in the live feed are taken; stop another `fabprobe tail`",
			   FP_FEED_SLOTS);
}

static int lease_renew(struct feed *feed)
{
	uint64_t now_ns = monotonic_ns();

	feed->lapses += now_ns > feed->expires_ns;
	if (lease_extend(feed->lease, feed->expires_ns, now_ns + LEASE_NS)) {
		feed->expires_ns = now_ns + LEASE_NS;
		feed->dropped = feed->lease->dropped;
		return 0;
	}
	feed->dropped_earlier += TAKE(feed->dropped, 0);
	feed->lease = NULL;
	return lease_take(feed);
}

static int on_record(void *context, void *data, size_t size)
{
	struct feed *feed = context;
	int err = feed->handler(feed->context, data, size);

	if (!err && ++feed->handled == RECORDS_PER_POLL)
		return ENOUGH_FOR_NOW;
	return err;
}

int feed_open(struct instance *instance, uint32_t kinds, record_handler handler, void *context,
	      struct feed **opened)
{
	CLEANUP(feed_close) struct feed *feed = xcalloc(1, sizeof(*feed));
	int err;

	library_listen();
	*feed = (struct feed){
		.instance = instance,
		.handler = handler,
		.context = context,
		.kinds = kinds,
		.was_complete = instance->maps.manifest->complete,
		.generation = instance->maps.manifest->generation,
		.ring_fd = bpf_map_create(BPF_MAP_TYPE_RINGBUF, "fp_ring", 0, 0, RING_BYTES, NULL),
	};
	if (feed->ring_fd >= 0)
		feed->reader = ring_buffer__new(feed->ring_fd, on_record, feed, NULL);
	if (!feed->reader)
		return fail_errno("cannot create a ring buffer");
	err = instance_make_writable(instance, MAP_feed);
	if (!err)
		err = lease_take(feed);
	if (!err)
		*opened = TAKE(feed, NULL);
	return err;
}

/* After a `detach` or an upgrade, the maps that we have open are dead. */
static int check_instance(const struct feed *feed)
{
	const struct fp_manifest *manifest = feed->instance->maps.manifest;

	if (manifest->generation != feed->generation)
		return fail_system(-ESTALE, "the programs of %s have been replaced; run this again",
				   feed->instance->root);
	if (!manifest->complete && feed->was_complete)
		return fail_system(-ENODEV, "%s has been detached, or is being upgraded",
				   feed->instance->root);
	return 0;
}

int feed_poll(struct feed *feed)
{
	struct pollfd waiting = { .fd = ring_buffer__epoll_fd(feed->reader), .events = POLLIN };
	int result;

	/* Samples wake nobody, so a timeout does not mean that the ring is empty. */
	if (feed->handled < RECORDS_PER_POLL)
		poll(&waiting, 1, POLL_MS);
	result = lease_renew(feed);
	if (result)
		return result;
	feed->handled = 0;
	result = ring_buffer__consume(feed->reader);
	return result >= 0 || result == ENOUGH_FOR_NOW ? check_instance(feed) : result;
}

uint64_t feed_dropped(const struct feed *feed)
{
	return feed->dropped_earlier + feed->dropped;
}

void feed_tell_losses(const struct feed *feed)
{
	if (feed_dropped(feed))
		notice("%llu records were dropped because they came faster than they were read; raise --sample",
		       (unsigned long long)feed_dropped(feed));
	if (feed->lapses)
		notice("records were missed while this command was stopped or blocked, %u time%s",
		       feed->lapses, feed->lapses > 1 ? "s" : "");
}

void feed_close(struct feed **pointer)
{
	struct feed *feed = TAKE(*pointer, NULL);
	uint64_t expires_ns = monotonic_ns() + LEASE_NS;

	if (!feed)
		return;
	if (feed->lease && lease_extend(feed->lease, feed->expires_ns, expires_ns)) {
		feed->lease->kinds = 0;
		bpf_map_delete_elem(feed->instance->fds[MAP_rings], &feed->slot);
		lease_extend(feed->lease, expires_ns, 0);
	}
	ring_buffer__free(feed->reader);
	close_fd(&feed->ring_fd);
	free(feed);
}
