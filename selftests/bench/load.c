// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * load KIND BURSTS BATCHES PAUSE_US FLOOR INTERFACE: sends bursts, of so many batches of 64 frames,
 * out of two veths in turn, and prints how many more nanoseconds of CPU the second took in all. A
 * veth's peer receives in the sender's time. Taking turns cancels the machine's changes of speed.
 */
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

static int open_on(const char *interface)
{
	struct sockaddr_ll where = { AF_PACKET, 0, (int)if_nametoindex(interface) };
	int fd = socket(AF_PACKET, SOCK_RAW, 0), on = 1;

	require(where.sll_ifindex && !bind(fd, (void *)&where, sizeof(where)) &&
			!setsockopt(fd, SOL_PACKET, PACKET_QDISC_BYPASS, &on, sizeof(on)),
		interface);
	return fd;
}

int main(int argc, char **argv)
{
	long long spent_ns[2] = {};
	long batches;
	int fds[2];

	require(argc == 7, "six arguments");
	make_frames(argv[1]);
	batches = strtol(argv[3], NULL, 10);
	for (int side = 0; side < 2; side++)
		fds[side] = open_on(argv[5 + side]);
	for (long turn = 0; turn < 2 * strtol(argv[2], NULL, 10); turn++) {
		uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

		for (long batch = 0; batch < batches; batch++)
			send_batch(fds[turn % 2], turn / 2 * batches + batch,
				   !strcmp(argv[1], "sflow"));
		spent_ns[turn % 2] += (long long)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
		sleep_ns(strtoul(argv[4], NULL, 10) * FP_NS_PER_US);
	}
	printf("%lld\n", spent_ns[1] - spent_ns[0]);
	return 0;
}
