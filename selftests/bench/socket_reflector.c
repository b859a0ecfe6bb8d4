// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A STAMP reflector as a daemon would best be written: batches, no allocation, no sessions. */
#include <netinet/in.h>
#include <string.h>

#include "maps/stamp.h"
#include "selftests/bench/bench.h"

#define BATCH 64

static struct slot {
	union {
		struct fp_stamp stamp;
		char bytes[2048];
	};
	struct sockaddr_in sender;
	_Alignas(struct cmsghdr) char ttl[CMSG_SPACE(sizeof(int))];
	struct iovec part;
} slots[BATCH];

static void answer(struct slot *slot, struct mmsghdr *message, struct fp_stamp_time now)
{
	struct fp_stamp *stamp = &slot->stamp;

	stamp->sender_seq = stamp->seq;
	stamp->sender_sent = stamp->sent;
	stamp->sender_error_estimate = stamp->error_estimate;
	stamp->sender_ttl = *(int *)CMSG_DATA((struct cmsghdr *)slot->ttl);
	stamp->received = stamp->sent = now;
	slot->part.iov_len = message->msg_len;
	message->msg_hdr.msg_controllen = 0;
}

int main(void)
{
	struct sockaddr_in own = { AF_INET, htons(862) };
	int fd = socket(AF_INET, SOCK_DGRAM, 0), room = 1 << 26, on = 1, count = BATCH;
	struct mmsghdr messages[BATCH];

	require(!setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room)) &&
			!setsockopt(fd, IPPROTO_IP, IP_RECVTTL, &on, sizeof(on)) &&
			!bind(fd, (void *)&own, sizeof(own)),
		"listening");
	for (;;) {
		struct fp_stamp_time now;
		uint64_t now_ns;

		for (struct slot *slot = slots; slot < slots + count; slot++) {
			slot->part = (struct iovec){ slot->bytes, sizeof(slot->bytes) };
			messages[slot - slots].msg_hdr =
				(struct msghdr){ &slot->sender, sizeof(slot->sender),
						 &slot->part,	1,
						 slot->ttl,	sizeof(slot->ttl) };
		}
		count = recvmmsg(fd, messages, BATCH, MSG_WAITFORONE, NULL);
		require(count > 0, "receiving");
		now_ns = wall_ns();
		now = (struct fp_stamp_time){ htonl(now_ns / FP_NS_PER_S + FP_NTP_UNIX_EPOCH),
					      htonl((now_ns % FP_NS_PER_S << 32) / FP_NS_PER_S) };
		for (int i = 0; i < count; i++)
			answer(&slots[i], &messages[i], now);
		require(sendmmsg(fd, messages, count, 0) == count, "sending");
	}
}
