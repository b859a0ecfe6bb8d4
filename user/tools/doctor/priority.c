// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Whether RoCE's class reaches a lossless priority on each port, and the probes with it. */
#include <string.h>

#include "loader/instance/instance.h"
#include "loader/net/dcb.h"
#include "user/tools/doctor/doctor.h"

/* One port, and the class that RoCE uses on it. */
struct port_class {
	const char *device;
	uint8_t dscp;
	struct dcb dcb;
	int table_priority; /* that the NIC's APP table gives the class, or NO_PRIORITY */
	int probe_priority; /* that the attached probes ask for, or NO_PRIORITY */
	int skb_priority;   /* that they carry, which a VLAN maps to a PCP */
};

/* Returns -1 if it is unknown. The first path of a plan is in that class. */
static int roce_dscp(const struct checkup *checkup)
{
	if (checkup->topology)
		return checkup->topology->dscp;
	vec_for_each(path, &checkup->snapshot.paths)
		if (path->has_dscp)
			return path->dscp % FP_DSCPS;
	return -1;
}

static void find_probe_priority(const struct checkup *checkup, uint32_t ifindex,
				struct port_class *port)
{
	const struct fp_config *config = checkup->instance ? checkup->instance->maps.config : NULL;

	port->probe_priority = NO_PRIORITY;
	for (size_t i = 0; config && config->pacer_ifindex && i < FP_MAX_PORTS; i++) {
		if (config->ports[i].ifindex != ifindex)
			continue;
		port->skb_priority = config->priorities[i].of_dscp[port->dscp];
		port->probe_priority = port->dcb.is_vlan && !port->dcb.trusts_dscp ?
					       port->dcb.egress_pcp[port->skb_priority] :
					       port->skb_priority;
	}
}

static const char *priorities_text(struct arena *arena, uint8_t priorities)
{
	const char *text = "";

	for (int priority = 0; priority < FP_PRIORITIES; priority++)
		if (priorities >> priority & 1)
			text = arena_printf(arena, "%s%s%d", text, *text ? ", " : "", priority);
	return text;
}

/* Returns false if no packet can reach the priority that the tables intend. */
static bool check_trust(struct checkup *checkup, const struct port_class *port)
{
	const struct dcb *dcb = &port->dcb;

	if (dcb->trusts_dscp && port->table_priority == NO_PRIORITY) {
		checkup_find(checkup, LEVEL_WARN, KIND_trust_mode, port->device,
			     "%s trusts DSCP, and its APP table gives DSCP %u no priority",
			     dcb->nic, port->dscp);
		return false;
	}
	if (!dcb->trusts_dscp && !dcb->is_vlan && dcb->pfc_priorities & ~1U) {
		checkup_find(
			checkup, LEVEL_WARN, KIND_trust_mode, port->device,
			"%s trusts PCP and sends no VLAN tag, so DSCP %u does not select PFC's priority (%s)",
			dcb->nic, port->dscp,
			priorities_text(&checkup->arena, dcb->pfc_priorities));
		return false;
	}
	return true;
}

static void check_pfc(struct checkup *checkup, const struct port_class *port)
{
	const struct dcb *dcb = &port->dcb;
	int priority =
		port->table_priority != NO_PRIORITY ? port->table_priority : port->probe_priority;

	if (!dcb->has_pfc)
		checkup_skip(checkup, "its driver does not report PFC", "PFC on %s", port->device);
	else if (!dcb->pfc_priorities)
		checkup_find(checkup, LEVEL_INFO, KIND_pfc_off, port->device,
			     "PFC is off on %s, so RoCE is lossy there", dcb->nic);
	else if (priority == NO_PRIORITY)
		checkup_skip(checkup, "its APP table names no priority, and no probes are attached",
			     "that RoCE's priority on %s has PFC", port->device);
	else if (!(dcb->pfc_priorities >> priority & 1))
		checkup_find(checkup, LEVEL_WARN, KIND_pfc_mismatch, port->device,
			     "DSCP %u goes in priority %d on %s, and PFC is on only for %s",
			     port->dscp, priority, port->device,
			     priorities_text(&checkup->arena, dcb->pfc_priorities));
}

static void check_agreement(struct checkup *checkup, const struct port_class *port)
{
	const struct dcb *dcb = &port->dcb;
	int wanted = port->table_priority, by_udp_port = dcb_highest(dcb->roce_priorities);

	if (wanted == NO_PRIORITY)
		return;
	if (by_udp_port != NO_PRIORITY && by_udp_port != wanted)
		checkup_find(
			checkup, LEVEL_WARN, KIND_priority_mismatch, port->device,
			"the APP table of %s gives DSCP %u priority %d, and RoCE's UDP port priority %d",
			dcb->nic, port->dscp, wanted, by_udp_port)
			->next_step =
			"give both entries one priority with `dcb app`, and attach again";
	if (dcb->is_vlan && !dcb->trusts_dscp &&
	    dcb->egress_pcp[dcb_skb_priority(dcb, wanted)] != wanted)
		checkup_find(
			checkup, LEVEL_WARN, KIND_priority_mismatch, port->device,
			"RoCE has priority %d, and the egress map of VLAN %s never sets that PCP",
			wanted, port->device)
			->next_step = arena_printf(
			&checkup->arena,
			"run `ip link set %s type vlan egress %d:%d`, and attach again",
			port->device, wanted, wanted);
	else if (port->probe_priority != NO_PRIORITY && port->probe_priority != wanted &&
		 port->skb_priority != dcb_skb_priority(dcb, wanted))
		checkup_find(
			checkup, LEVEL_WARN, KIND_priority_mismatch, port->device,
			"probes on %s have priority %d, and the APP table gives RoCE priority %d",
			port->device, port->probe_priority, wanted);
}

static void check_port(struct checkup *checkup, const struct link *link, struct port_class *port)
{
	char adapter[sizeof(((struct fp_port *)NULL)->nic)];

	dcb_read(link, &port->dcb);
	if (port->dcb.err) {
		/* A device that is on no bus, such as a veth, has no queues to get wrong. */
		link_adapter(port->dcb.nic, adapter, sizeof(adapter));
		if (adapter[0])
			checkup_skip(checkup,
				     port->dcb.err == -EOPNOTSUPP ?
					     "its driver has no DCB interface" :
					     strerror(-port->dcb.err),
				     "the trust mode and PFC of %s", port->device);
		return;
	}
	port->table_priority = dcb_priority(&port->dcb, port->dscp);
	find_probe_priority(checkup, link->ifindex, port);
	if (check_trust(checkup, port))
		check_pfc(checkup, port);
	check_agreement(checkup, port);
}

void check_priority(struct checkup *checkup)
{
	int dscp = roce_dscp(checkup);
	struct link link;

	vec_for_each(device, &checkup->devices)
		if (dscp >= 0 && !link_by_name(*device, &link))
			check_port(checkup, &link,
				   &(struct port_class){ .device = *device, .dscp = dscp });
}
