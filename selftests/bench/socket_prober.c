// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * socket_prober INTERFACE CAPTURE SECONDS: a prober as a daemon would best be written. It sends
 * the frames of a capture of our own least probes through a packet socket, which spares it the IP
 * stack, and wakes once a millisecond for one sendmmsg() and one recvmmsg(). It matches and times
 * every return but, unlike ours, neither signs its probes nor keeps their history.
 */
#include <linux/if_packet.h>
#include <net/if.h>
#include <netinet/in.h>
#include <pcap/pcap.h>
#include <sys/prctl.h>

#include "loader/base/checksum.h"
#include "maps/path.h"
#include "selftests/bench/bench.h"

#define MAX_PATHS 64
#define MAX_FRAME 256

static struct path {
	uint8_t frame[MAX_FRAME], arrival[MAX_FRAME];
	_Alignas(struct cmsghdr) char time[CMSG_SPACE(sizeof(struct timespec))];
	struct iovec out, in;
	uint64_t heard; /* a bit for each of the last 64 probes */
	uint64_t rtts[64];
} paths[MAX_PATHS];

static struct mmsghdr sending[MAX_PATHS], receiving[MAX_PATHS];
static uint64_t returned;

static struct fp_probe *probe_of(uint8_t *frame, size_t len)
{
	return (struct fp_probe *)(frame + len - FP_PROBE_LEAST_LEN);
}

static void read_paths(const char *file)
{
	char why[PCAP_ERRBUF_SIZE];
	pcap_t *capture = pcap_open_offline(file, why);
	struct pcap_pkthdr header;
	const uint8_t *frame;

	require(capture, file);
	while ((frame = pcap_next(capture, &header)) && header.caplen <= MAX_FRAME) {
		uint32_t slot =
			ntohl(probe_of((uint8_t *)frame, header.caplen)->path_id) % MAX_PATHS;
		struct path *path = &paths[slot];

		path->out =
			(struct iovec){ memcpy(path->frame, frame, header.caplen), header.caplen };
		path->in = (struct iovec){ path->arrival, MAX_FRAME };
		sending[slot].msg_hdr = (struct msghdr){ .msg_iov = &path->out, .msg_iovlen = 1 };
		receiving[slot].msg_hdr =
			(struct msghdr){ NULL, 0, &path->in, 1, path->time, sizeof(path->time) };
	}
	for (size_t slot = 0; slot < MAX_PATHS; slot++)
		require(paths[slot].out.iov_len, "a probe of each path in the capture");
	pcap_close(capture);
}

static uint16_t sum_of_changing(const struct fp_probe *probe)
{
	return checksum_add(checksum_add(0, &probe->stamp.seq, 4), &probe->sent_ns, 8);
}

static void send_all(int fd, uint32_t seq)
{
	uint64_t now_ns = wall_ns();

	for (struct path *path = paths; path < paths + MAX_PATHS; path++) {
		struct fp_probe *probe = probe_of(path->frame, path->out.iov_len);
		struct fp_udp *udp = (struct fp_udp *)probe - 1;
		uint16_t words[3] = { ~udp->checksum, ~sum_of_changing(probe) };

		probe->stamp.seq = htonl(seq);
		probe->sent_ns = htobe64(now_ns);
		words[2] = sum_of_changing(probe);
		udp->checksum = ~checksum_add(0, words, sizeof(words));
		path->heard &= ~(1ULL << seq % 64);
	}
	require(sendmmsg(fd, sending, MAX_PATHS, 0) == MAX_PATHS, "sending");
}

static void receive_all(int fd)
{
	int count = recvmmsg(fd, receiving, MAX_PATHS, MSG_DONTWAIT, NULL);

	for (int i = 0; i < count; i++) {
		const struct timespec *time = (void *)CMSG_DATA((struct cmsghdr *)paths[i].time);
		const struct fp_probe *probe;
		struct path *path;
		uint64_t bit;

		if (receiving[i].msg_len != paths[0].out.iov_len)
			continue;
		probe = probe_of(paths[i].arrival, receiving[i].msg_len);
		path = &paths[ntohl(probe->path_id) % MAX_PATHS];
		bit = 1ULL << ntohl(probe->stamp.seq) % 64;
		returned += !(path->heard & bit);
		path->heard |= bit;
		path->rtts[__builtin_clzll(1 | (time->tv_sec * FP_NS_PER_S + time->tv_nsec -
						be64toh(probe->sent_ns)))]++;
	}
}

int main(int argc, char **argv)
{
	struct sockaddr_ll where = { AF_PACKET, htons(FP_ETH_IPV6),
				     argc == 4 ? (int)if_nametoindex(argv[1]) : 0 };
	int fd = socket(AF_PACKET, SOCK_RAW, 0), on = 1, room = 1 << 22;
	uint64_t due_ns, ticks;

	require(where.sll_ifindex && !bind(fd, (void *)&where, sizeof(where)) &&
			!setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room)) &&
			!setsockopt(fd, SOL_SOCKET, SO_TIMESTAMPNS, &on, sizeof(on)) &&
			!setsockopt(fd, SOL_PACKET, PACKET_QDISC_BYPASS, &on, sizeof(on)) &&
			!prctl(PR_SET_TIMERSLACK, 1),
		"three arguments, and a packet socket");
	read_paths(argv[2]);
	ticks = 1000 * strtoul(argv[3], NULL, 10);
	due_ns = monotonic_ns();
	for (uint32_t seq = 0; seq < ticks; seq++) {
		due_ns += FP_NS_PER_MS;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
				&(struct timespec){ (time_t)(due_ns / FP_NS_PER_S),
						    (long)(due_ns % FP_NS_PER_S) },
				NULL);
		send_all(fd, seq);
		receive_all(fd);
	}
	require(returned >= ticks * MAX_PATHS * 99 / 100, "hearing the probes");
	return 0;
}
