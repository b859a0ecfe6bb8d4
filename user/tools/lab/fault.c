// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/lab/fault.h"

#include <math.h>
#include <string.h>

#include "loader/attach/lab_switch.h"
#include "loader/net/netns.h"
#include "loader/net/tc.h"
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

/* `passes` is how often a packet meets the fault: twice on a round trip over a link. */
static struct fp_lab_fault entry_of(const struct fault *fault, double passes)
{
	return (struct fp_lab_fault){
		.drop = (uint64_t)((1 - pow(1 - fault->loss, 1 / passes)) * FP_LAB_ALWAYS),
		.drop_per_byte = (uint64_t)(MIN(8 * fault->bit_error_rate, 1) * FP_LAB_ALWAYS),
		.corrupt = (uint64_t)((1 - pow(1 - fault->corruption, 1 / passes)) * FP_LAB_ALWAYS),
		.mtu = fault->mtu,
		.dscp = fault->one_class ? fault->dscp : FP_LAB_ANY_DSCP,
		.transit = fault->transit,
		.withdrawn = fault->detour,
		.flows = (uint64_t)(fault->flows * FP_LAB_ALWAYS),
		.port_pairs = (uint64_t)(fault->port_pairs * FP_LAB_ALWAYS),
		.period_ns = fault->period_ns,
		.burst_ns = fault->burst_ns,
	};
}

/* A host's own qdisc is left to the host. */
static int set_queue(struct lab *lab, uint32_t port, uint32_t queue_bytes)
{
	const struct topology *topology = lab->topology;
	NETNS_VISIT int home = netns_enter(lab_netns(lab, topology->ports.items[port].node));
	struct link link;

	if (home < 0)
		return home;
	if (port_is_host(topology, port) || link_by_index(lab_ifindex(topology, port), &link))
		return 0;
	if (queue_bytes)
		return tc_shape(link.ifindex, port_link(topology, port)->speed_bps,
				link.mtu + sizeof(struct fp_eth), queue_bytes);
	tc_unshape(link.ifindex);
	return 0;
}

/* Sets the fault of what leaves by the port. */
static int set_direction(struct lab *lab, struct lab_switch *tables, uint32_t port,
			 const struct fault *fault)
{
	struct fp_lab_fault entry = entry_of(fault, fault->one_way ? 1 : 2);
	uint32_t far = port_peer(lab->topology, port);
	int err = lab_switch_port_fault(tables, lab_ifindex(lab->topology, far), &entry);

	return err ? err : set_queue(lab, port, fault->queue_bytes);
}

static int set_link(struct lab *lab, struct lab_switch *tables, uint32_t from,
		    const struct fault *fault)
{
	int err = set_direction(lab, tables, from, fault);

	if (err)
		return err;
	return set_direction(lab, tables, port_peer(lab->topology, from),
			     fault->one_way ? &(struct fault){} : fault);
}

static bool has_tables(struct lab *lab)
{
	return !access(lab_path(lab, "bpf/fp_lab_ports"), F_OK);
}

static int check_fault(const struct lab *lab, const struct fault_target *target,
		       const struct fault *fault)
{
	bool is_link = target->link != NONE;

	if (!is_link && (fault->one_way || fault->queue_bytes || fault->detour))
		return fail_input("--one-way, --queue and --detour are for a link");
	if (!is_link && fault->counters)
		return fail_input("--counters is for a link; name its port as node:port");
	if (is_link && (fault->transit || fault->port_pairs))
		return fail_input("--transit and --port-pairs are for a switch");
	if (fault->detour && (fault->one_way || port_is_host(lab->topology, target->from) ||
			      port_is_host(lab->topology, port_peer(lab->topology, target->from))))
		return fail_input("--detour is for both directions of a link between two switches");
	return 0;
}

int fault_set(struct lab *lab, const struct fault_target *target, const struct fault *fault)
{
	CLEANUP(lab_switch_close) struct lab_switch *tables = NULL;
	struct fp_lab_fault entry = entry_of(fault, 1);
	int err = check_fault(lab, target, fault);
	bool reroutes;

	if (!has_tables(lab))
		return fail_input(
			"this lab's switches are Linux's; give it faults with `tc qdisc add ... netem`");
	if (!err && target->link != NONE)
		err = counter_fault_set(lab, target->from, fault->counters);
	if (!err)
		err = lab_switch_open(lab_path(lab, "bpf"), &tables);
	if (err)
		return err;
	if (target->link == NONE)
		return lab_switch_node_fault(tables, target->node, &entry);
	/* Otherwise the routes are left alone, since a routing daemon may be in charge of them. */
	reroutes = fault->detour !=
		   lab_switch_port_is_withdrawn(tables, lab_ifindex(lab->topology, target->from));
	err = set_link(lab, tables, target->from, fault);
	return err || !reroutes ? err : lab_reroute(lab, tables, true);
}

static int clear_tables(struct lab *lab)
{
	CLEANUP(lab_switch_close) struct lab_switch *tables = NULL;
	int err = lab_switch_open(lab_path(lab, "bpf"), &tables);

	for (uint32_t link = 0; link < lab->topology->links.count && !err; link++)
		err = set_link(lab, tables, lab->topology->links.items[link].ends[0],
			       &(struct fault){});
	for (uint32_t node = 0; node < lab->topology->nodes.count && !err; node++)
		err = lab_switch_node_fault(tables, node, &(struct fp_lab_fault){});
	return err ? err : lab_reroute(lab, tables, false);
}

int faults_clear(struct lab *lab)
{
	int err = has_tables(lab) ? clear_tables(lab) : 0;

	counter_faults_clear(lab);
	return err ? err : lab_restore_routes(lab, !has_tables(lab));
}
