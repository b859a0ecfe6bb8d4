// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/queue_pair.h"

#include "loader/net/rdma.h"
#include "user/collect/process.h"
#include "user/collect/rdma_device.h"
#include "user/lib/units.h"

/* A port's table of GIDs has gaps where addresses were removed, but not this many in a row. */
#define MOST_EMPTY_GIDS 16

struct listing {
	VEC(struct rdma_queue_pair) all;
	struct arena arena;
};

static void take_queue_pair(const struct rdma_queue_pair *queue_pair, void *context)
{
	struct listing *listing = context;

	vec_push(&listing->all, *queue_pair)->device =
		arena_strdup(&listing->arena, queue_pair->device);
}

static int by_process_then_number(const void *first, const void *second)
{
	const struct rdma_queue_pair *a = first, *b = second;

	return a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->number, b->number);
}

static bool is_link_local(const union fp_addr *address)
{
	return address->bytes[0] == 0xfe && address->bytes[1] == 0x80;
}

/* On RoCE a GID is an IP address, of the port's interface or of a VLAN on it. */
static void list_addresses(const struct rdma_port *port, struct names *addresses)
{
	struct arena *arena = &addresses->arena;

	for (uint32_t index = 0, empty = 0; empty < MOST_EMPTY_GIDS; index++) {
		const char *gid =
			sysfs_read(port->folder, arena_printf(arena, "gids/%u", index), arena);
		struct short_text text;
		union fp_addr address;

		empty++;
		if (!gid || parse_address(gid, &address, NULL) || addr_is_zero(&address) ||
		    is_link_local(&address))
			continue;
		empty = 0;
		text = format_address(&address);
		names_add(addresses, text.text, strlen(text.text));
	}
}

static void add_process(uint32_t pid, const char *numbers, const struct names *addresses,
			struct arena *arena, queue_pair_owners_t *owners)
{
	struct process process;

	if (!process_read(pid, arena, &process))
		return;
	vec_for_each(address, &addresses->texts)
		vec_push(owners, { .address = arena_strdup(arena, *address),
				   .numbers = numbers,
				   .job = process.job,
				   .command = process.command,
				   .pid = pid,
				   .since_ms = process.since_ms });
}

static void add_port(const struct listing *listing, const struct rdma_port *port,
		     struct arena *arena, queue_pair_owners_t *owners)
{
	const struct rdma_queue_pair *end = listing->all.items + listing->all.count;
	CLEANUP(names_free) struct names addresses = {};
	AUTO_VEC(uint32_t) numbers = {};

	list_addresses(port, &addresses);
	vec_for_each(each, &listing->all) {
		if (!strcmp(each->device, port->device) &&
		    each->port == strtoul(port->number, NULL, 10))
			vec_push(&numbers, each->number);
		if (!numbers.count || (each + 1 < end && each[1].pid == each->pid))
			continue;
		add_process(each->pid, queue_pair_numbers(numbers.items, numbers.count, arena),
			    &addresses, arena, owners);
		numbers.count = 0;
	}
}

void queue_pairs_collect(struct arena *arena, queue_pair_owners_t *owners)
{
	CLEANUP(rdma_ports_free) struct rdma_ports ports = {};
	struct listing listing = {};

	rdma_list_queue_pairs(take_queue_pair, &listing);
	vec_sort(&listing.all, by_process_then_number);
	if (listing.all.count)
		rdma_ports_list(NULL, &ports);
	vec_for_each(port, &ports.list)
		if (port->roce)
			add_port(&listing, port, arena, owners);
	queue_pair_owners_sort(owners);
	vec_free(&listing.all);
	arena_free(&listing.arena);
}
