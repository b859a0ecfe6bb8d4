// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/model/infiniband.h"

#include <inttypes.h>
#include <string.h>

struct short_text format_guid(uint64_t guid)
{
	struct short_text result;

	snprintf(result.text, sizeof(result.text), "0x%016" PRIx64, guid);
	return result;
}

uint64_t parse_guid(const char *text)
{
	size_t digits;

	if (!text || strncasecmp(text, "0x", 2) != 0)
		return 0;
	digits = strspn(text + 2, "0123456789abcdefABCDEF");
	return digits <= 16 && !text[2 + digits] ? strtoull(text, NULL, 16) : 0;
}

uint64_t ib_port_fabric(const struct ib_port *port)
{
	uint64_t lowest = port->manager_count ? UINT64_MAX : 0;

	for (size_t i = 0; i < port->manager_count; i++)
		lowest = MIN(lowest, port->managers[i].guid);
	return lowest;
}

size_t ib_port_standbys(const struct ib_port *port)
{
	size_t count = 0;

	for (size_t i = 0; i < port->manager_count; i++)
		count += port->managers[i].role == IB_ROLE_STANDBY;
	return count;
}

struct ib_manager *ib_port_manager(const struct ib_port *port, uint64_t guid)
{
	for (size_t i = 0; i < port->manager_count; i++)
		if (port->managers[i].guid == guid)
			return &port->managers[i];
	return NULL;
}

static struct ib_manager *copy_managers(const struct ib_port *port, size_t room,
					struct arena *arena)
{
	struct ib_manager *copy = arena_alloc(arena, room * sizeof(*copy));

	for (size_t i = 0; i < port->manager_count; i++)
		copy[i] = port->managers[i];
	return copy;
}

void ib_port_add_manager(struct ib_port *port, struct ib_manager manager, struct arena *arena)
{
	if (!manager.guid || port->manager_count == IB_MAX_MANAGERS ||
	    ib_port_manager(port, manager.guid))
		return;
	port->managers = copy_managers(port, port->manager_count + 1, arena);
	port->managers[port->manager_count++] = manager;
}

struct ib_port ib_port_copy(const struct ib_port *port, struct arena *arena)
{
	struct ib_port copy = *port;

	copy.name = arena_strdup(arena, port->name);
	copy.expected_fabric = arena_strdup(arena, port->expected_fabric);
	copy.why_not_asked = arena_strdup(arena, port->why_not_asked);
	copy.managers = copy_managers(port, port->manager_count, arena);
	return copy;
}
