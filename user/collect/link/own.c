// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/link/own.h"

#include <math.h>
#include <sched.h>

#include "loader/base/clock.h"
#include "user/collect/link/port.h"

#define READING_SPACING_NS (2 * FP_NS_PER_S)
#define HISTORY_NS (3600 * FP_NS_PER_S)
#define MODULE_FRESH_NS (60 * FP_NS_PER_S)
/* The module of a port that counts errors is wanted for the repair, so it is read sooner. */
#define ERRING_MODULE_FRESH_NS (5 * FP_NS_PER_S)
#define MODULE_STALE_NS (900 * FP_NS_PER_S)
/* An entry is locked only to be copied, so an older lock is that of a command that was killed. */
#define LOCK_LIFETIME_NS (100 * FP_NS_PER_MS)

struct own_port {
	struct link link;
	struct fp_own_link *shared; /* in the map */
	struct fp_own_link kept;    /* a copy of that */
	size_t end;		    /* its place among the ends */
	double overdue; /* its module's age, as a multiple of the age that it may have */
};

/* Readers share the instance's lock, so each entry has one of its own. */
static void lock(struct fp_own_link *shared)
{
	for (;; sched_yield()) {
		__u64 held_ns = __atomic_load_n(&shared->locked_ns, __ATOMIC_SEQ_CST);
		uint64_t now_ns = monotonic_ns();

		if (now_ns - held_ns > LOCK_LIFETIME_NS &&
		    __sync_bool_compare_and_swap(&shared->locked_ns, held_ns, now_ns))
			return;
	}
}

static void unlock(struct fp_own_link *shared)
{
	__atomic_store_n(&shared->locked_ns, 0, __ATOMIC_SEQ_CST);
}

/* The reading whose loss leaves the least gap, for its age. */
static size_t least_needed(const struct fp_own_link *kept, uint64_t now_ns)
{
	const struct fp_link_reading *readings = kept->readings;
	double least = INFINITY;
	size_t found = 0;

	if (readings[1].time_ns + HISTORY_NS < now_ns)
		return 0;
	for (size_t i = 1; i + 1 < kept->reading_count; i++) {
		double gap = (double)(readings[i + 1].time_ns - readings[i - 1].time_ns) /
			     (double)(now_ns - readings[i + 1].time_ns + READING_SPACING_NS);

		if (gap < least) {
			least = gap;
			found = i;
		}
	}
	return found;
}

void own_link_keep(struct fp_own_link *kept, const struct fp_link_reading *reading)
{
	size_t count = kept->reading_count;

	if (count && reading->time_ns < kept->readings[count - 1].time_ns + READING_SPACING_NS)
		return;
	if (count == FP_LINK_READINGS) {
		size_t drop = least_needed(kept, reading->time_ns);

		memmove(&kept->readings[drop], &kept->readings[drop + 1],
			(--count - drop) * sizeof(*reading));
	}
	kept->readings[count] = *reading;
	kept->reading_count = count + 1;
}

/* Copies the port's entry as it was, and adds the reading to it. */
static void exchange(struct own_port *port, const struct fp_link_reading *reading)
{
	struct fp_own_link *shared = port->shared;

	lock(shared);
	if (shared->ifindex != port->link.ifindex || shared->reading_count > FP_LINK_READINGS)
		*shared = (struct fp_own_link){ shared->locked_ns, port->link.ifindex };
	port->kept = *shared;
	own_link_keep(shared, reading);
	unlock(shared);
}

static void count_recent(struct own_port *port, uint64_t now_ns, uint64_t window_ns,
			 struct link_end *end)
{
	struct fp_link_reading readings[FP_LINK_READINGS + 1], now = { now_ns };
	size_t count = 0;

	memcpy(now.values, end->totals, sizeof(end->totals));
	exchange(port, &now);
	for (size_t i = 0; i < port->kept.reading_count; i++)
		if (port->kept.readings[i].time_ns < now_ns)
			readings[count++] = port->kept.readings[i];
	readings[count++] = now;
	link_end_set_counts(end, readings, count,
			    link_readings_baseline(readings, count, window_ns));
}

/* A module is not changed without a loss of carrier. */
static bool is_same_link(const struct own_port *port)
{
	return port->kept.module_ns &&
	       port->kept.module_carrier_changes == port->link.carrier_changes;
}

static double overdue_of(const struct own_port *port, const struct link_end *end, uint64_t now_ns)
{
	uint64_t fresh_ns = end->intervals_with_errors ? ERRING_MODULE_FRESH_NS : MODULE_FRESH_NS;

	if (!is_same_link(port))
		return INFINITY;
	return (double)(now_ns - MIN(now_ns, port->kept.module_ns)) / (double)fresh_ns;
}

static int most_overdue_first(const void *a, const void *b)
{
	return COMPARE(((const struct own_port *)b)->overdue,
		       ((const struct own_port *)a)->overdue);
}

static void refresh_module(struct own_port *port, uint64_t now_ns)
{
	struct fp_own_link *kept = &port->kept, *shared = port->shared;

	/* The link may have come up with another fibre, or another module at its far end. */
	if (!is_same_link(port))
		memset(kept->module.light.first, 0, sizeof(kept->module.light.first));
	port_read_module(&port->link, &kept->module);
	lock(shared);
	shared->module = kept->module;
	shared->module_ns = kept->module_ns = now_ns;
	shared->module_carrier_changes = kept->module_carrier_changes = port->link.carrier_changes;
	unlock(shared);
}

void own_links_collect(const struct instance *instance, uint64_t window_ns,
		       uint64_t module_budget_ns, struct arena *arena, link_ends_t *ends)
{
	const struct fp_maps *maps = &instance->maps;
	CLEANUP(rdma_ports_free) struct rdma_ports rdma = {};
	AUTO_VEC(struct own_port) ports = {};
	uint64_t deadline_ns;

	if (instance->native || !instance_is_local(instance) ||
	    instance_make_writable(instance, MAP_own_links))
		return;
	rdma_ports_list(maps->nics->root[0] ? maps->nics->root : NULL, &rdma);
	for (size_t i = 0; i < FP_MAX_PORTS; i++) {
		uint32_t ifindex = maps->config->ports[i].ifindex;
		struct own_port port = { .shared = &maps->own_links[i], .end = ends->count };
		struct link_end *end;

		if (!ifindex || link_by_index(ifindex, &port.link))
			continue;
		end = vec_push(ends, link_end_named(arena_printf(arena, "%s:%s", maps->config->node,
								 maps->config->ports[i].name),
						    END_HOST));
		port_read_end(&port.link, &rdma, arena, end);
		count_recent(&port, instance_now_ns(instance), window_ns, end);
		port.overdue = overdue_of(&port, end, instance_now_ns(instance));
		vec_push(&ports, port);
	}
	vec_sort(&ports, most_overdue_first);
	deadline_ns = monotonic_ns() + module_budget_ns;
	vec_for_each(port, &ports) {
		uint64_t now_ns = instance_now_ns(instance);

		if (port->overdue >= 1 && (port == ports.items || monotonic_ns() < deadline_ns))
			refresh_module(port, now_ns);
		if (is_same_link(port) && now_ns < port->kept.module_ns + MODULE_STALE_NS)
			link_end_set_module(&ends->items[port->end], &port->kept.module, arena);
	}
}

void own_links_begin(const struct instance *instance)
{
	CLEANUP(arena_free) struct arena arena = {};
	AUTO_VEC_FREE link_ends_t ends = {};

	own_links_collect(instance, 0, FIRST_MODULE_BUDGET_NS, &arena, &ends);
}
