// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/net/lldp_socket.h"

#include <arpa/inet.h>
#include <linux/if_packet.h>
#include <poll.h>

#include "loader/base/clock.h"
#include "maps/wire.h"

int lldp_socket_open(void)
{
	int fd = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, htons(FP_ETH_LLDP));

	return fd < 0 ? -errno : fd;
}

void lldp_socket_join(int fd, uint32_t ifindex)
{
	struct packet_mreq group = { .mr_ifindex = (int)ifindex,
				     .mr_type = PACKET_MR_MULTICAST,
				     .mr_alen = FP_MAC_LEN };

	for (int i = 0; i < FP_MAC_LEN; i++)
		group.mr_address[i] = FP_LLDP_NEAREST_BRIDGE >> 8 * (FP_MAC_LEN - 1 - i);
	setsockopt(fd, SOL_PACKET, PACKET_ADD_MEMBERSHIP, &group, sizeof(group));
}

size_t lldp_socket_receive(int fd, uint64_t deadline_ns, uint8_t *frame, size_t room,
			   uint32_t *ifindex)
{
	for (uint64_t now_ns; (now_ns = monotonic_ns()) < deadline_ns;) {
		struct pollfd waiting = { .fd = fd, .events = POLLIN };
		struct sockaddr_ll from = {};
		socklen_t from_len = sizeof(from);
		ssize_t len;

		if (poll(&waiting, 1, (int)DIV_ROUND_UP(deadline_ns - now_ns, FP_NS_PER_MS)) <= 0)
			continue;
		len = recvfrom(fd, frame, room, MSG_DONTWAIT, (void *)&from, &from_len);
		*ifindex = from.sll_ifindex;
		if (len > 0 && from.sll_pkttype != PACKET_OUTGOING)
			return len;
	}
	return 0;
}
