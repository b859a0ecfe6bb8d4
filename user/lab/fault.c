// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/lab/fault.h"

#include <math.h>
#include <string.h>

#include "loader/lab_switch.h"
#include "user/lab/forwarding.h"

static int find_link_at(const struct topology *topology, const char *name, const char *peer,
			uint32_t *link)
{
	uint32_t port = topology_find_port(topology, name);

	if (port == NONE || !port_link(topology, port))
		return fail_input("the lab has no link at %s; `fabprobe lab topology` lists them",
				  name);
	if (peer && strcmp(peer, port_name(topology, port_peer(topology, port))) != 0 &&
	    strcmp(peer, node_name(topology, port_peer_node(topology, port))) != 0)
		return fail_input("%s is linked to %s, not to %s", name,
				  port_name(topology, port_peer(topology, port)), peer);
	*link = topology->ports.items[port].link;
	return 0;
}

static int find_link_between(const struct lab *lab, uint32_t node, const char *other,
			     uint32_t *link)
{
	const struct topology *topology = lab->topology;
	uint32_t far;
	int err = lab_find_node(lab, other, &far);

	if (err)
		return err;
	for_each_cabled_port(port, topology, node) {
		if (port_peer_node(topology, port) != far)
			continue;
		if (*link != NONE)
			return fail_input(
				"%s has several links to %s; name one by its port, such as %s",
				node_name(topology, node), other, port_name(topology, port));
		*link = topology->ports.items[port].link;
	}
	return *link == NONE ?
		       fail_input("%s has no link to %s", node_name(topology, node), other) :
		       0;
}

int fault_find_target(const struct lab *lab, const char *first, const char *second,
		      struct fault_target *target)
{
	int err;

	*target = (struct fault_target){ NONE, NONE };
	if (strchr(first, ':'))
		return find_link_at(lab->topology, first, second, &target->link);
	if (second && strchr(second, ':'))
		return find_link_at(lab->topology, second, first, &target->link);
	err = lab_find_node(lab, first, &target->node);
	if (!err && second)
		return find_link_between(lab, target->node, second, &target->link);
	if (!err && lab->topology->nodes.items[target->node].role == ROLE_HOST)
		return fail_input("%s is a host; name a switch, or a link as node:port", first);
	return err;
}

const char *fault_target_name(struct lab *lab, const struct fault_target *target)
{
	const struct topology *topology = lab->topology;

	if (target->link == NONE)
		return node_name(topology, target->node);
	return arena_printf(&lab->arena, "%s - %s",
			    port_name(topology, topology->links.items[target->link].ends[0]),
			    port_name(topology, topology->links.items[target->link].ends[1]));
}

static int set_link(struct lab_switch *tables, const struct topology *topology, uint32_t link,
		    double loss)
{
	int err = 0;

	for (int end = 0; end < 2 && !err; end++)
		err = lab_switch_port_drops(
			tables, lab_ifindex(topology, topology->links.items[link].ends[end]),
			1 - sqrt(1 - loss));
	return err;
}

int fault_set(struct lab *lab, const struct fault_target *target, double loss)
{
	CLEANUP(lab_switch_close) struct lab_switch *tables = NULL;
	int err = lab_switch_open(lab_path(lab, "bpf"), &tables);

	if (err)
		return err;
	if (target->link == NONE)
		return lab_switch_node_drops(tables, target->node, loss);
	return set_link(tables, lab->topology, target->link, loss);
}

int faults_clear(struct lab *lab)
{
	CLEANUP(lab_switch_close) struct lab_switch *tables = NULL;
	int err = lab_switch_open(lab_path(lab, "bpf"), &tables);

	for (uint32_t link = 0; link < lab->topology->links.count && !err; link++)
		err = set_link(tables, lab->topology, link, 0);
	for (uint32_t node = 0; node < lab->topology->nodes.count && !err; node++)
		err = lab_switch_node_drops(tables, node, 0);
	return err ? err : lab_restore_routes(lab);
}
