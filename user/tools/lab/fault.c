// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/lab/fault.h"

#include <math.h>
#include <string.h>

#include "loader/attach/lab_switch.h"
#include "user/tools/lab/forwarding.h"

static int find_link_at(const struct topology *topology, const char *name, const char *peer,
			struct fault_target *target)
{
	uint32_t port = topology_find_port(topology, name);

	if (port == NONE || !port_link(topology, port))
		return fail_input("the lab has no link at %s; `fabprobe lab topology` lists them",
				  name);
	if (peer && strcmp(peer, port_name(topology, port_peer(topology, port))) != 0 &&
	    strcmp(peer, node_name(topology, port_peer_node(topology, port))) != 0)
		return fail_input("%s is linked to %s, not to %s", name,
				  port_name(topology, port_peer(topology, port)), peer);
	target->link = topology->ports.items[port].link;
	target->from = port;
	return 0;
}

static int find_link_between(const struct lab *lab, uint32_t node, const char *other,
			     struct fault_target *target)
{
	const struct topology *topology = lab->topology;
	uint32_t far;
	int err = lab_find_node(lab, other, &far);

	if (err)
		return err;
	for_each_cabled_port(port, topology, node) {
		if (port_peer_node(topology, port) != far)
			continue;
		if (target->link != NONE)
			return fail_input(
				"%s has several links to %s; name one by its port, such as %s",
				node_name(topology, node), other, port_name(topology, port));
		target->link = topology->ports.items[port].link;
		target->from = port;
	}
	return target->link == NONE ?
		       fail_input("%s has no link to %s", node_name(topology, node), other) :
		       0;
}

int fault_find_target(const struct lab *lab, const char *first, const char *second,
		      struct fault_target *target)
{
	int err;

	*target = (struct fault_target){ NONE, NONE, NONE };
	if (strchr(first, ':'))
		return find_link_at(lab->topology, first, second, target);
	if (second && strchr(second, ':')) {
		err = find_link_at(lab->topology, second, first, target);
		target->from = err ? NONE : port_peer(lab->topology, target->from);
		return err;
	}
	err = lab_find_node(lab, first, &target->node);
	if (!err && second)
		return find_link_between(lab, target->node, second, target);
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

/* `passes` is how often the fault strikes in the time that its shares are of. */
static struct fp_lab_fault entry_of(const struct fault *fault, double passes)
{
	return (struct fp_lab_fault){
		.drop = (uint64_t)((1 - pow(1 - fault->loss, 1 / passes)) * FP_LAB_ALWAYS),
		.drop_per_byte = (uint64_t)(MIN(8 * fault->bit_error_rate, 1) * FP_LAB_ALWAYS),
		.corrupt = (uint64_t)((1 - pow(1 - fault->corruption, 1 / passes)) * FP_LAB_ALWAYS),
		.mtu = fault->mtu,
		.dscp = fault->one_class ? fault->dscp : FP_LAB_ANY_DSCP,
		.transit = fault->transit,
	};
}

static int set_link(struct lab_switch *tables, const struct topology *topology, uint32_t from,
		    const struct fault *fault)
{
	struct fp_lab_fault out = entry_of(fault, fault->one_way ? 1 : 2), healthy = {};
	int err = lab_switch_port_fault(tables, lab_ifindex(topology, port_peer(topology, from)),
					&out);

	return err ? err :
		     lab_switch_port_fault(tables, lab_ifindex(topology, from),
					   fault->one_way ? &healthy : &out);
}

static bool has_tables(struct lab *lab)
{
	return !access(lab_path(lab, "bpf/fp_lab_ports"), F_OK);
}

int fault_set(struct lab *lab, const struct fault_target *target, const struct fault *fault)
{
	CLEANUP(lab_switch_close) struct lab_switch *tables = NULL;
	struct fp_lab_fault entry = entry_of(fault, 1);
	int err;

	if (!has_tables(lab))
		return fail_input(
			"this lab's switches are Linux's; give it faults with `tc qdisc add ... netem`");
	if (target->link == NONE ? fault->one_way : fault->transit)
		return fail_input("--one-way is for a link, and --transit for a switch");
	err = lab_switch_open(lab_path(lab, "bpf"), &tables);
	if (err)
		return err;
	if (target->link == NONE)
		return lab_switch_node_fault(tables, target->node, &entry);
	return set_link(tables, lab->topology, target->from, fault);
}

static int clear_tables(struct lab *lab)
{
	CLEANUP(lab_switch_close) struct lab_switch *tables = NULL;
	int err = lab_switch_open(lab_path(lab, "bpf"), &tables);

	for (uint32_t link = 0; link < lab->topology->links.count && !err; link++)
		err = set_link(tables, lab->topology, lab->topology->links.items[link].ends[0],
			       &(struct fault){});
	for (uint32_t node = 0; node < lab->topology->nodes.count && !err; node++)
		err = lab_switch_node_fault(tables, node, &(struct fp_lab_fault){});
	return err;
}

int faults_clear(struct lab *lab)
{
	int err = has_tables(lab) ? clear_tables(lab) : 0;

	return err ? err : lab_restore_routes(lab, !has_tables(lab));
}
