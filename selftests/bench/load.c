// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* load INTERFACE KIND BURSTS BATCHES PAUSE_US: sends bursts of so many batches of 64 frames. */
#include <linux/if_packet.h>
#include <net/if.h>
#include <netinet/in.h>
#include <string.h>

#include "selftests/bench/bench.h"

#define FRAMES 1024
#define MAX_FRAME 1536
#define SFLOW_SEQUENCE_AT 58

static uint8_t frames[FRAMES][MAX_FRAME];
static struct iovec parts[FRAMES];
static struct mmsghdr messages[FRAMES];

static void make_frames(const char *kind)
{
	static struct bytes frame;

	for (uint32_t nth = 0; nth < FRAMES; nth++) {
		bench_frame(kind, nth, &frame);
		require(frame.len <= MAX_FRAME, "a frame that fits");
		parts[nth] =
			(struct iovec){ memcpy(frames[nth], frame.data, frame.len), frame.len };
		messages[nth].msg_hdr = (struct msghdr){ .msg_iov = &parts[nth], .msg_iovlen = 1 };
	}
}

/* A batch has a frame from each agent. */
static void send_batch(int fd, uint32_t nth, bool sflow)
{
	uint32_t first = nth * BENCH_AGENTS % FRAMES, sequence = htonl(nth);

	for (uint32_t i = first; sflow && i < first + BENCH_AGENTS; i++)
		memcpy(frames[i] + SFLOW_SEQUENCE_AT, &sequence, sizeof(sequence));
	/* A veth's ring may be full for a moment. */
	for (int sent = 0, more; sent < BENCH_AGENTS; sent += MAX(more, 0)) {
		more = sendmmsg(fd, messages + first + sent, BENCH_AGENTS - sent, 0);
		require(more > 0 || errno == ENOBUFS, "sending");
	}
}

int main(int argc, char **argv)
{
	struct sockaddr_ll where = { AF_PACKET, 0, argc == 6 ? (int)if_nametoindex(argv[1]) : 0 };
	int fd = socket(AF_PACKET, SOCK_RAW, 0), on = 1;
	uint32_t sent = 0;

	require(where.sll_ifindex && !bind(fd, (void *)&where, sizeof(where)) &&
			!setsockopt(fd, SOL_PACKET, PACKET_QDISC_BYPASS, &on, sizeof(on)),
		"five arguments, and a packet socket");
	make_frames(argv[2]);
	for (long bursts = strtol(argv[3], NULL, 10); bursts--;) {
		for (long batches = strtol(argv[4], NULL, 10); batches--;)
			send_batch(fd, sent++, !strcmp(argv[2], "sflow"));
		sleep_ns(strtoul(argv[5], NULL, 10) * FP_NS_PER_US);
	}
	return 0;
}
