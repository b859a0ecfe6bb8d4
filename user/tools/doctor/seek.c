// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A host port's first probe turns round at its leaf and leaves by the switch port that the topology
 * gives it. So another port's probe, with a hop limit that allows one switch, comes back here only
 * if our cable is plugged into that switch port.
 */
#include "user/tools/doctor/seek.h"

#include "loader/attach/attach.h"
#include "loader/attach/gateway.h"
#include "loader/base/clock.h"
#include "user/fabric/plan/path.h"
#include "user/tools/attach/request.h"
#include "user/tools/ping/socket.h"

#define ONE_SWITCH 2
#define ROUNDS 3
#define GAP_NS (100 * FP_NS_PER_US)
#define WAIT_NS (100 * FP_NS_PER_MS)

struct seeker {
	const struct topology *topology;
	struct probe_socket *sock;
	VEC(uint32_t) tried; /* by serial */
	uint32_t found;
};

static int listen_for(struct seeker *self, uint64_t wait_ns)
{
	uint64_t deadline_ns = monotonic_ns() + wait_ns;
	struct answer answer;
	int got = 0;

	while (self->found == NONE &&
	       (got = probe_socket_receive(self->sock, deadline_ns, &answer)) > 0)
		if (answer.kind != ANSWER_ICMP)
			self->found = port_peer(self->topology, self->tried.items[answer.serial]);
	return MIN(got, 0);
}

static int try_port(struct seeker *self, uint32_t port)
{
	struct path_request request;
	struct plan_path path;
	int err;

	if (port >= self->topology->ports.count || !port_is_host(self->topology, port) ||
	    !port_link(self->topology, port) ||
	    path_along(self->topology, &(struct outbound){ { port }, 1 }, &path))
		return 0;
	plan_path_request(&path, FP_UDP_STAMP, &request);
	err = probe_socket_send(self->sock, &request, ONE_SWITCH, 0);
	if (err < 0)
		return err;
	vec_push(&self->tried, port);
	return listen_for(self, GAP_NS);
}

static int sweep(struct seeker *self, uint32_t own)
{
	size_t most = self->tried.count + SEEK_MAX_CANDIDATES;
	int err = 0;

	for (uint32_t step = 0; !err && self->found == NONE && self->tried.count < most &&
				step < 2 * self->topology->ports.count;
	     step++)
		err = try_port(self, step % 2 ? own - (step + 1) / 2 : own + step / 2);
	return err || !self->tried.count ? err : listen_for(self, WAIT_NS);
}

int wiring_seek(const struct topology *topology, uint32_t port, uint32_t *found)
{
	struct seeker self = { topology, .found = NONE };
	struct request request = {};
	int err = MIN(request_add_port(&request, port_short_name(topology, port)), 0);

	/* Not the declared gateway_mac, which is that of the switch in doubt. */
	request.ports[0].probes = true;
	if (!err)
		gateways_find(request.ports, 1);
	if (!err)
		err = probe_socket_open(request.ports, FP_UDP_STAMP, &self.sock);
	for (int round = 0; round < ROUNDS && !err && self.found == NONE; round++)
		err = sweep(&self, port);
	*found = self.found;
	probe_socket_close(&self.sock);
	vec_free(&self.tried);
	return err;
}
