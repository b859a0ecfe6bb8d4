// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * libibmad builds and decodes the datagrams, and libibumad carries them. libibmad's own calls
 * would return only the first six records of a table, and print their failures on stderr.
 */
#include <endian.h>
#include <infiniband/mad.h>
#include <infiniband/umad.h>
#include <string.h>

#include "loader/base/clock.h"
#include "user/collect/infiniband/query.h"

#define TIMEOUT_MS 300
#define RETRIES 1
#define MAX_REPLY (1 << 16)
#define SA_CLASS_VERSION 2
/* An SMInfoRecord is the manager's LID, two spare bytes, and its SMInfo. */
#define RECORD_INFO_OFFSET 4
#define RECORD_LEN 25
/* A PortInfoRecord starts likewise. These select the records of ports that run a manager. */
#define PORT_RECORD_LEN 68
#define BY_CAPABILITIES (1U << 7)
#define IGNORING_OTHER_BITS (1U << 31)
#define CAPABILITY_IS_SM 2
/* Each manager that does not answer costs a time-out. */
#define MAX_CANDIDATES 4

const bool ib_query_is_built = true;

struct exchange {
	const umad_port_t *local;
	struct ib_port *port;
	struct arena *arena;
	int fd;
	void *packet; /* libibumad's header, and then the datagram */
	int len;      /* of the datagram that came back */
};

static bool await_reply(struct exchange *self, uint32_t transaction)
{
	uint64_t end_ns = monotonic_ns() + (RETRIES + 2) * TIMEOUT_MS * FP_NS_PER_MS, now_ns;
	void *reply = umad_get_mad(self->packet);

	while ((now_ns = monotonic_ns()) < end_ns) {
		self->len = MAX_REPLY;
		if (umad_recv(self->fd, self->packet, &self->len,
			      (int)DIV_ROUND_UP(end_ns - now_ns, FP_NS_PER_MS)) < 0)
			return false;
		/*
		 * The kernel sets the upper half of the transaction ID. A request that timed out
		 * comes back with a status.
		 */
		if ((uint32_t)mad_get_field64(reply, 0, IB_MAD_TRID_F) == transaction)
			return !umad_status(self->packet) &&
			       !mad_get_field(reply, 0, IB_MAD_STATUS_F);
	}
	return false;
}

/* Returns 1 for an answer, 0 for none, or why it could not be asked. */
static int ask(struct exchange *self, unsigned lid, ib_rpc_t request, void *data)
{
	bool of_sa = request.mgtclass == IB_SA_CLASS;
	ib_portid_t to = { .lid = (int)lid, .sl = self->local->sm_sl };
	/* The last argument has the kernel put a reply of several segments together. */
	int agent = umad_register(self->fd, request.mgtclass, of_sa ? SA_CLASS_VERSION : 1, of_sa,
				  NULL);
	int len, result;

	if (agent < 0)
		return agent;
	to.qp = of_sa;
	to.qkey = of_sa ? IB_DEFAULT_QP1_QKEY : 0;
	request.trid = (uint32_t)mad_trid() | 1;
	memset(self->packet, 0, umad_size() + IB_MAD_SIZE);
	len = mad_build_pkt(self->packet, &request, &to, NULL, data);
	result = len < 0 ? -EINVAL :
			   umad_send(self->fd, agent, self->packet, len, TIMEOUT_MS, RETRIES);
	if (result >= 0)
		result = await_reply(self, request.trid);
	umad_unregister(self->fd, agent);
	return result;
}

static unsigned lid_of(const uint8_t *record)
{
	return record[0] << 8 | record[1];
}

static void take_manager(struct exchange *self, uint8_t *info, unsigned lid)
{
	struct ib_manager manager = { mad_get_field64(info, 0, IB_SMINFO_GUID_F), lid,
				      mad_get_field(info, 0, IB_SMINFO_PRIO_F),
				      mad_get_field(info, 0, IB_SMINFO_STATE_F) };
	struct ib_manager *known = ib_port_manager(self->port, manager.guid);

	if (manager.role > IB_ROLE_MASTER)
		manager.role = IB_ROLE_INACTIVE;
	if (known)
		*known = manager;
	ib_port_add_manager(self->port, manager, self->arena);
	if (manager.role == IB_ROLE_MASTER && (lid == self->local->sm_lid || !self->port->master))
		self->port->master = manager.guid;
}

/* Asks the SA. Returns the distance between records, 0 for no answer, or an error. */
static int ask_for_table(struct exchange *self, ib_rpc_t request, void *wanted)
{
	int result;

	request.mgtclass = IB_SA_CLASS;
	request.method = IB_MAD_METHOD_GET_TABLE;
	request.dataoffs = IB_SA_DATA_OFFS;
	result = ask(self, self->local->sm_lid, request, wanted);
	return result <= 0 ?
		       result :
		       8 * (int)mad_get_field(umad_get_mad(self->packet), 0, IB_SA_ATTROFFS_F);
}

static int ask_for_all(struct exchange *self)
{
	int stride = ask_for_table(self, (ib_rpc_t){ .attr = { IB_SA_ATTR_SMINFORECORD } }, NULL);
	uint8_t *reply = umad_get_mad(self->packet);

	if (stride < RECORD_LEN)
		return MIN(stride, 0);
	for (int at = IB_SA_DATA_OFFS; at + RECORD_LEN <= self->len; at += stride)
		take_manager(self, reply + at + RECORD_INFO_OFFSET, lid_of(reply + at));
	return self->port->manager_count > 0;
}

/* Asks a manager about itself. A virtual function may not, and some fabrics forbid it. */
static bool ask_for_one(struct exchange *self, unsigned lid)
{
	ib_rpc_t request = {
		IB_SMI_CLASS, IB_MAD_METHOD_GET, { IB_ATTR_SMINFO }, .dataoffs = IB_SMP_DATA_OFFS
	};

	if (ask(self, lid, request, NULL) <= 0)
		return false;
	take_manager(self, (uint8_t *)umad_get_mad(self->packet) + IB_SMP_DATA_OFFS, lid);
	return self->port->manager_count;
}

/*
 * The master's list can lack a standby that it has not heard from yet, whose port is still marked
 * as a manager's. Returns false if there may be a standby that could not be heard.
 */
static bool look_for_standbys(struct exchange *self)
{
	ib_rpc_t request = { .attr = { IB_SA_ATTR_PORTINFORECORD, IGNORING_OTHER_BITS },
			     .datasz = PORT_RECORD_LEN,
			     .mask = BY_CAPABILITIES };
	uint8_t wanted[PORT_RECORD_LEN] = {}, *reply = umad_get_mad(self->packet);
	unsigned lids[MAX_CANDIDATES], count = 0, heard = 0;
	int stride;

	mad_set_field(wanted + RECORD_INFO_OFFSET, 0, IB_PORT_CAPMASK_F, CAPABILITY_IS_SM);
	stride = ask_for_table(self, request, wanted);
	if (stride < PORT_RECORD_LEN)
		return true;
	for (int at = IB_SA_DATA_OFFS; at + PORT_RECORD_LEN <= self->len; at += stride)
		if (lid_of(reply + at) != self->local->sm_lid && count < MAX_CANDIDATES)
			lids[count++] = lid_of(reply + at);
	for (unsigned i = 0; i < count; i++)
		heard += ask_for_one(self, lids[i]);
	/* Silence means something only if the master can be heard that way. */
	return !count || heard || ask_for_one(self, self->local->sm_lid);
}

static void ask_managers(const umad_port_t *local, struct ib_port *port, struct arena *arena)
{
	int fd = umad_open_port(local->ca_name, local->portnum);
	/* The size of the header is known only once a port is open. */
	AUTO_FREE void *packet = xcalloc(1, umad_size() + MAX_REPLY);
	struct exchange exchange = {
		.local = local,
		.port = port,
		.arena = arena,
		.fd = fd,
		.packet = packet,
	};
	int result;

	if (exchange.fd < 0) {
		port->why_not_asked = geteuid() ? "that needs root" :
						  "its umad device cannot be opened; load ib_umad";
		return;
	}
	result = ask_for_all(&exchange);
	if (result < 0)
		port->why_not_asked =
			arena_printf(arena, "a query cannot be sent: %s", strerror(-result));
	else if (result)
		port->answer = ib_port_standbys(port) || look_for_standbys(&exchange) ?
				       IB_ALL_MANAGERS :
				       IB_ONE_MANAGER;
	else
		port->answer =
			ask_for_one(&exchange, local->sm_lid) ? IB_ONE_MANAGER : IB_NO_ANSWER;
	umad_close_port(exchange.fd);
}

static void query_port(const char *node, const umad_port_t *local, struct arena *arena,
		       ib_ports_t *ports)
{
	struct ib_port *port;

	if (ports->count == IB_MAX_PORTS ||
	    (strcmp(local->link_layer, "InfiniBand") != 0 && strcmp(local->link_layer, "IB") != 0))
		return;
	port = vec_push(ports,
			{ arena_printf(arena, "%s:%s/%d", node, local->ca_name, local->portnum),
			  be64toh(local->port_guid) });
	/* The only higher state, ActiveDefer, is an active port that is riding out an error. */
	port->state = MIN(local->state, IB_STATE_ACTIVE);
	if (port->state < IB_STATE_ARMED)
		return;
	port->subnet_prefix = be64toh(local->gid_prefix);
	if (local->sm_lid)
		ask_managers(local, port, arena);
	else
		port->answer = IB_NO_ANSWER;
}

void ib_query(const char *node, struct arena *arena, ib_ports_t *ports)
{
	struct umad_device_node *devices = umad_get_ca_device_list();

	umad_sort_ca_device_list(&devices, 0);
	for (const struct umad_device_node *device = devices; device; device = device->next) {
		umad_ca_t adapter;

		if (umad_get_ca(device->ca_name, &adapter) < 0)
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(adapter.ports); i++)
			if ((int)i <= adapter.numports && adapter.ports[i])
				query_port(node, adapter.ports[i], arena, ports);
		umad_release_ca(&adapter);
	}
	umad_free_ca_device_list(devices);
}
