// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/rdma_device.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <string.h>

#define MAX_LINE 255

const char *sysfs_read(const char *folder, const char *name, struct arena *arena)
{
	AUTO_FREE char *path = xasprintf("%s/%s", folder, name);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char line[MAX_LINE + 1] = "";

	if (fd < 0 || read(fd, line, MAX_LINE) <= 0)
		return NULL;
	return arena_text(arena, line, strcspn(line, "\r\n"));
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/* The names in a folder, in order, up to a NULL. */
static const char **names_in(const char *folder, const char *inner, struct arena *arena)
{
	AUTO_FREE struct dirent **entries = NULL;
	int found = scandir(arena_printf(arena, "%s/%s", folder, inner), &entries, is_visible,
			    versionsort);
	const char **names = arena_alloc(arena, (MAX(found, 0) + 1) * sizeof(*names));

	for (int i = 0; i < found; i++) {
		names[i] = arena_strdup(arena, entries[i]->d_name);
		free(entries[i]);
	}
	return names;
}

static void add_port(struct rdma_ports *ports, const char *device, const char *folder,
		     const char *number)
{
	struct arena *arena = &ports->arena;
	struct rdma_port *port =
		vec_push(&ports->list,
			 { device, number, arena_printf(arena, "%s/ports/%s", folder, number) });
	const char *layer = sysfs_read(port->folder, "link_layer", arena),
		   *parent = sysfs_read(folder, "parent", arena);

	port->roce = layer && !strcmp(layer, "Ethernet");
	port->software = parent;
	port->interface = parent ? parent : sysfs_read(port->folder, "gid_attrs/ndevs/0", arena);
	if (!port->interface)
		port->interface = names_in(folder, "device/net", arena)[0];
}

void rdma_ports_list(const char *root, struct rdma_ports *ports)
{
	struct arena *arena = &ports->arena;

	root = root ? root : getenv("FABPROBE_RDMA_ROOT");
	root = root ? root : "/sys/class/infiniband";
	for (const char **device = names_in(root, ".", arena); *device; device++) {
		const char *folder = arena_printf(arena, "%s/%s", root, *device);

		for (const char **number = names_in(folder, "ports", arena); *number; number++)
			add_port(ports, *device, folder, *number);
	}
}

int rdma_port_find_gid(const struct rdma_port *port, const union fp_addr *address,
		       struct arena *arena)
{
	const char *gids = arena_printf(arena, "%s/gids", port->folder);
	const char *types = arena_printf(arena, "%s/gid_attrs/types", port->folder);

	for (const char **index = names_in(port->folder, "gids", arena); *index; index++) {
		const char *text = sysfs_read(gids, *index, arena), *type;
		union fp_addr gid;

		if (!text || inet_pton(AF_INET6, text, &gid) != 1 || !addr_equal(&gid, address))
			continue;
		type = sysfs_read(types, *index, arena);
		if (type && !strcmp(type, "RoCE v2"))
			return (int)strtol(*index, NULL, 10);
	}
	return -1;
}

bool gid_is_routable(const union fp_addr *address)
{
	return address->bytes[0] != 0xfe || (address->bytes[1] & 0xc0) != 0x80;
}

void rdma_ports_free(struct rdma_ports *ports)
{
	vec_free(&ports->list);
	arena_free(&ports->arena);
}
