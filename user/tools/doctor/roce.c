// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Whether RDMA can work on the fabric's ports. Probes need none of this, so they cannot tell. */
#include "loader/instance/instance.h"
#include "loader/net/link.h"
#include "loader/net/route.h"
#include "user/collect/rdma_device.h"
#include "user/tools/doctor/doctor.h"

/* The kernel allows for GRH, UDP, BTH, XRC, AtomicETH and ICRC when it derives RoCE's MTU. */
#define ROCE_HEADERS 96
#define LARGEST_ROCE_MTU 4096
#define SMALLEST_ROCE_MTU 256

static void check_state(struct checkup *checkup, const struct rdma_port *port,
			const struct link *link)
{
	const char *state = sysfs_read(port->folder, "state", &checkup->arena);

	if (!state)
		checkup_skip(checkup, "sysfs does not say", "the state of %s", port->device);
	else if (!strstr(state, "ACTIVE") && link->carrier)
		checkup_find(checkup, LEVEL_FAIL, KIND_rdma_port_down, link->name,
			     "%s has carrier, but its RDMA port %s/%s is in state %s", link->name,
			     port->device, port->number, state);
}

static void check_gids(struct checkup *checkup, const struct rdma_port *port,
		       const struct link *link)
{
	AUTO_FREE union fp_addr *addresses = NULL;
	size_t count = 0;

	if (access(arena_printf(&checkup->arena, "%s/gids", port->folder), R_OK) ||
	    addresses_list(link_routed_ifindex(link), &addresses, &count)) {
		error_clear();
		checkup_skip(checkup, "they or the addresses cannot be listed", "the GIDs of %s",
			     port->device);
		return;
	}
	for (size_t i = 0; link->carrier && i < count; i++)
		if (gid_is_routable(&addresses[i]) &&
		    rdma_port_find_gid(port, &addresses[i], &checkup->arena) < 0)
			checkup_find(checkup, LEVEL_FAIL, KIND_gid_missing, link->name,
				     "%s has no RoCEv2 GID for %s, an address of %s", port->device,
				     format_address(&addresses[i]).text, link->name);
}

static void check_active_mtu(struct checkup *checkup, const struct rdma_port *port,
			     const struct link *link)
{
	uint32_t active = LARGEST_ROCE_MTU;

	while (active > SMALLEST_ROCE_MTU && active + ROCE_HEADERS > link->mtu)
		active /= 2;
	if (active < LARGEST_ROCE_MTU)
		checkup_find(checkup, LEVEL_WARN, KIND_rdma_mtu, link->name,
			     "%s has an active MTU of %u and not %u, because %s has an MTU of %u",
			     port->device, active, LARGEST_ROCE_MTU, link->name, link->mtu);
}

/* sysfs has "16" for a width, and "32.0 GT/s PCIe" or "Unknown" for a speed. */
static double pcie_number(struct checkup *checkup, const struct rdma_port *port, const char *file)
{
	const char *text =
		sysfs_read(arena_printf(&checkup->arena, "%s/../../device", port->folder), file,
			   &checkup->arena);

	return text ? strtod(text, NULL) : 0;
}

/* The first two generations spend 2 bits in 10 on coding, and the later ones 2 in 130. */
static double pcie_bps(double gigatransfers, double lanes)
{
	return 1e9 * gigatransfers * lanes * (gigatransfers < 8 ? 0.8 : 128.0 / 130);
}

static void check_pcie(struct checkup *checkup, const struct rdma_port *port,
		       const struct link *link)
{
	double width = pcie_number(checkup, port, "current_link_width");
	double speed = pcie_number(checkup, port, "current_link_speed");
	double most_width = pcie_number(checkup, port, "max_link_width");
	double most_speed = pcie_number(checkup, port, "max_link_speed");
	double bps = pcie_bps(speed, width);
	bool limits = bps < (double)link_speed_bps(link->name);

	if (!(width > 0 && speed > 0 && most_width > 0 && most_speed > 0))
		checkup_skip(checkup, "sysfs does not say, as in a virtual machine",
			     "the PCIe link of %s", port->device);
	else if (width < most_width || speed < most_speed)
		checkup_find(
			checkup, limits ? LEVEL_WARN : LEVEL_INFO, KIND_pcie_degraded, link->name,
			"%s runs its PCIe link at x%g and %g GT/s, and could do x%g and %g GT/s; that carries %s, which is %s for %s",
			port->device, width, speed, most_width, most_speed, format_speed(bps).text,
			limits ? "too little" : "still enough", link->name);
}

static bool is_of_the_fabric(const struct checkup *checkup, const struct link *link)
{
	struct link other;

	vec_for_each(name, &checkup->devices)
		if (!link_by_name(*name, &other) &&
		    link_routed_ifindex(&other) == link_routed_ifindex(link))
			return true;
	return !checkup->devices.count;
}

void check_roce(struct checkup *checkup)
{
	const char *root = checkup->instance ? checkup->instance->maps.nics->root : "";
	CLEANUP(rdma_ports_free) struct rdma_ports ports = {};

	rdma_ports_list(root[0] ? root : NULL, &ports);
	vec_for_each(port, &ports.list) {
		struct link link;

		if (!port->roce || !port->interface || link_by_name(port->interface, &link) ||
		    !is_of_the_fabric(checkup, &link))
			continue;
		check_state(checkup, port, &link);
		check_gids(checkup, port, &link);
		if (port->software)
			continue;
		check_active_mtu(checkup, port, &link);
		check_pcie(checkup, port, &link);
	}
}
