// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/attach/priority.h"

#include "loader/attach/hook.h"
#include "loader/net/dcb.h"

static void choose_for_port(const struct given_priorities *given, struct port_request *port)
{
	struct dcb dcb;

	dcb_read(&port->link, &dcb);
	for (uint8_t dscp = 0; dscp < FP_DSCPS; dscp++) {
		int priority =
			given->dscps >> dscp & 1 ? given->of_dscp[dscp] : dcb_priority(&dcb, dscp);

		port->priorities.of_dscp[dscp] =
			priority == NO_PRIORITY ? 0 : dcb_skb_priority(&dcb, priority);
	}
}

void priorities_choose(struct request *request)
{
	for (size_t i = 0; i < request->port_count; i++)
		if (!port_is_missing(&request->ports[i]))
			choose_for_port(&request->settings.priorities, &request->ports[i]);
}
