// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The lab's switches have no process, so they send LLDP only when told to, and say that
 * it holds for 18 hours.
 */
#include <arpa/inet.h>
#include <linux/if_packet.h>

#include "loader/net/netns.h"
#include "user/collect/lldp.h"
#include "user/tools/lab/lab.h"

static int announce_switch(struct lab *lab, uint32_t node)
{
	const struct topology *topology = lab->topology;
	NETNS_VISIT int home = netns_enter(lab_netns(lab, node));
	AUTO_CLOSE int fd = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0);

	if (home < 0 || fd < 0)
		return home < 0 ? home : fail_errno("cannot open a packet socket");
	for_each_cabled_port(port, topology, node) {
		struct sockaddr_ll out = { AF_PACKET, htons(FP_ETH_LLDP),
					   (int)lab_ifindex(topology, port) };
		uint8_t mac[FP_MAC_LEN], frame[LLDP_MAX_FRAME];

		lab_mac(topology, port, mac);
		/* A link that is down or lossy drops it, as a real one would. */
		sendto(fd, frame,
		       lldp_build(mac, node, node_name(topology, node),
				  port_short_name(topology, port), frame),
		       0, (void *)&out, sizeof(out));
	}
	return 0;
}

int lab_announce(struct lab *lab)
{
	int err = 0;

	for (uint32_t node = 0; node < lab->topology->nodes.count && !err; node++)
		if (lab->topology->nodes.items[node].role != ROLE_HOST)
			err = announce_switch(lab, node);
	return err;
}
