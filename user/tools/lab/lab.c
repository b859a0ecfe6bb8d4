// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Where a lab keeps things, and taking it down. */
#include "user/tools/lab/lab.h"

#include <dirent.h>
#include <string.h>
#include <sys/mount.h>

#include "loader/attach/attach.h"
#include "loader/instance/objects.h"
#include "loader/net/netns.h"
#include "user/collect/snapshot.h"
#include "user/fabric/import/import.h"

#define MAX_NAME_LEN 64

int lab_init(struct lab *lab, const char *name)
{
	static const char allowed[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
	const char *inherited = getenv("FABPROBE_LAB");

	if (!name)
		name = inherited && inherited[0] ? inherited : "lab";
	if (!name[0] || name[strspn(name, allowed)] || strlen(name) > MAX_NAME_LEN)
		return fail_input("\"%s\" cannot name a lab; use up to %d letters, digits, - and _",
				  name, MAX_NAME_LEN);
	lab->name = arena_strdup(&lab->arena, name);
	lab->folder = arena_printf(&lab->arena, LAB_ROOT "/%s", name);
	/* libxdp's pins belong to the lab too, and go with it. */
	setenv("LIBXDP_BPFFS", lab_path(lab, "bpf"), true);
	return privilege_check("run a lab");
}

int lab_open(struct lab *lab, const char *name)
{
	int err = lab_init(lab, name);

	if (!err && access(lab_path(lab, "topology.yaml"), F_OK))
		return fail_system(-ENOENT, "no lab named %s is up; run `fabprobe lab up`",
				   lab->name);
	return err ? err : topology_load(lab_path(lab, "topology.yaml"), &lab->topology);
}

void lab_close(struct lab *lab)
{
	topology_free(&lab->topology);
	arena_free(&lab->arena);
}

const char *lab_path(struct lab *lab, const char *name)
{
	return arena_printf(&lab->arena, "%s/%s", lab->folder, name);
}

const char *lab_netns(struct lab *lab, uint32_t node)
{
	return arena_printf(&lab->arena, "%s/ns/%u", lab->folder, node);
}

const char *lab_pin_root(struct lab *lab, uint32_t node)
{
	return arena_printf(&lab->arena, "%s/bpf/%u", lab->folder, node);
}

int lab_find_node(const struct lab *lab, const char *name, uint32_t *node)
{
	const char *meant = topology_suggest_node(lab->topology, name);

	*node = topology_match_node(lab->topology, name);
	if (*node != NONE)
		return 0;
	if (meant)
		return fail_input("the lab has no node \"%s\"; did you mean %s?", name, meant);
	return fail_input("the lab has no node \"%s\"; `fabprobe lab topology` lists them", name);
}

uint32_t lab_ifindex(const struct topology *topology, uint32_t port)
{
	return FP_LAB_FIRST_IFINDEX + 2 * topology->ports.items[port].link +
	       (port_link(topology, port)->ends[1] == port);
}

void lab_mac(const struct topology *topology, uint32_t port, uint8_t mac[FP_MAC_LEN])
{
	const struct port_detail *peer = port_detail(topology, port_peer(topology, port));
	uint32_t ifindex = lab_ifindex(topology, port);

	memcpy(mac,
	       peer->has_gateway ? peer->gateway_mac :
				   (uint8_t[]){ 0x02, 0xfa, 0xb0, 0, ifindex >> 8, ifindex },
	       FP_MAC_LEN);
}

struct next_hop lab_next_hop(const struct topology *topology, uint32_t port)
{
	uint32_t far = lab_ifindex(topology, port_peer(topology, port));

	return (struct next_hop){ lab_ifindex(topology, port),
				  { .bytes = { 0xfe, 0x80, [14] = far >> 8, far } } };
}

static int snapshot_host(struct lab *lab, uint32_t node, const struct period *period,
			 struct snapshot *snapshot)
{
	NETNS_VISIT int home = netns_enter(lab_netns(lab, node));
	AUTO_INSTANCE struct instance *instance = NULL;
	int err = home < 0 ? home : instance_open(lab_pin_root(lab, node), &instance);

	snapshot_reset(snapshot);
	return err ? err : snapshot_collect(instance, period, snapshot);
}

int lab_each_snapshot(struct lab *lab, const struct period *period,
		      int (*take)(void *context, const struct snapshot *snapshot), void *context)
{
	AUTO_SNAPSHOT struct snapshot snapshot = {};
	bool any = false;
	int err = 0;

	for (uint32_t node = 0; node < lab->topology->nodes.count && !err; node++) {
		if (access(lab_pin_root(lab, node), F_OK))
			continue;
		any = true;
		err = snapshot_host(lab, node, period, &snapshot);
		if (!err)
			err = take(context, &snapshot);
	}
	return any ? err :
		     fail_system(-ENOENT,
				 "no host of the lab is attached; bring it up without --no-attach");
}

/* A shell left in a namespace keeps it alive, so the pacer is stopped rather than left to die. */
static void detach_node(struct lab *lab, uint32_t node)
{
	NETNS_VISIT int home =
		access(lab_pin_root(lab, node), F_OK) ? -1 : netns_enter(lab_netns(lab, node));

	if (home >= 0)
		detach(lab_pin_root(lab, node), true);
}

static void remove_files(const char *path)
{
	DIR *folder = opendir(path);

	for (const struct dirent *entry; folder && (entry = readdir(folder));)
		unlinkat(dirfd(folder), entry->d_name, 0);
	if (folder)
		closedir(folder);
}

int lab_down(struct lab *lab)
{
	int err = 0;

	if (access(lab->folder, F_OK))
		return 1;
	unlink(lab_path(lab, "complete"));
	for (uint32_t node = FP_LAB_MAX_NODES; node--;) {
		if (access(lab_netns(lab, node), F_OK))
			continue;
		detach_node(lab, node);
		if (netns_remove(lab_netns(lab, node)))
			err = -EBUSY;
	}
	umount2(lab_path(lab, "bpf"), MNT_DETACH | UMOUNT_NOFOLLOW);
	rmdir(lab_path(lab, "bpf"));
	rmdir(lab_path(lab, "ns"));
	remove_files(lab->folder);
	if (!err && rmdir(lab->folder))
		err = fail_errno("cannot remove %s", lab->folder);
	rmdir(LAB_ROOT);
	return err;
}
