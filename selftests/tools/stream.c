// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * stream FROM TO COUNT: sends seeded, mixed frames by one interface; prints how many come out of
 * the other, and their digest.
 */
#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <zlib.h>

#include "selftests/support/layers.h"
#include "selftests/support/telemetry.h"
#include "selftests/support/test.h"

#define BATCH 64
#define MAX_FRAME 9216
/* The kernel itself drops a frame that ends within its VLAN tags. */
#define MIN_FRAME 26

static const struct layer kinds[][MAX_LAYERS] = {
	{ ETH("0800"), IPV4("11"), ROCE_UDP, BTH("07") },
	{ ETH("86dd"), OUTER("2b"), SRH("29"), IPV6("11"), ROCE_UDP, BTH("11"), AETH("60") },
	{ ETH("88a8"),
	  VLAN("8100"),
	  VLAN("86dd"),
	  IPV6("11"),
	  ROCE_UDP,
	  BTH("dd"),
	  { "00000200" } },
	{ ETH("0800"), IPV4("06"), PAYLOAD },
	{ ETH("0800"), IPV4_WITH("45", "00", "2000", "11", ""), PAYLOAD },
	{ ETH("86dd"), IPV6("2c"), { "11000001 00000001" } },
	{ ETH("86dd"), OUTER("29"), IPV6("11"), UDP("21ac"), PAYLOAD, PAYLOAD, PAYLOAD, PAYLOAD },
	{ ETH("0800"), IPV4("11"), UDP("035e"), PAYLOAD, PAYLOAD, PAYLOAD },
	{ ETH("0800"),
	  IPV4("2f"),
	  { "100088be 00000001 10000001 00000000" },
	  ETH("0800"),
	  IPV4("11"),
	  ROCE_UDP,
	  BTH("07") },
	{ { "0180c200000e 020000000002 88cc" }, PAYLOAD },
};

static struct bytes templates[ARRAY_SIZE(kinds) + 1][2];

static void make_templates(void)
{
	struct bytes records = {}, sample = {};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		for (int jumbo = 0; jumbo < 2; jumbo++)
			templates[i][jumbo].len = layers_build(kinds[i], jumbo ? 9000 : 100,
							       templates[i][jumbo].data);
	put_header_record(&records, templates[0][0].data, templates[0][0].len, 4154);
	put_flow_sample(&sample, 1000, 1, 2, 1, &records);
	sflow_frame(&templates[ARRAY_SIZE(kinds)][0], 1, 1, 1, 1, &sample);
	templates[ARRAY_SIZE(kinds)][1] = templates[ARRAY_SIZE(kinds)][0];
}

static size_t draw_frame(uint8_t *frame)
{
	const struct bytes *template =
		&templates[random_below(ARRAY_SIZE(templates))][random_chance(0.02)];
	size_t len = random_chance(0.1) ? MIN_FRAME + random_below(template->len - MIN_FRAME) :
					  template->len;

	memcpy(frame, template->data, len);
	for (int flips = random_chance(0.5) ? 3 : 0; flips--;)
		frame[12 + random_below(MIN(len, 160) - 12)] ^= 1 << random_below(8);
	frame[len - 1] = random_below(256);
	return len;
}

static int open_on(const char *name, uint16_t protocol)
{
	struct sockaddr_ll where = { AF_PACKET, htons(protocol), (int)if_nametoindex(name) };
	int fd = socket(AF_PACKET, SOCK_RAW, 0), room = 1 << 24;

	setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room));
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ 20 }, sizeof(struct timeval));
	if (bind(fd, (void *)&where, sizeof(where))) {
		perror(name);
		exit(1);
	}
	return fd;
}

int main(int argc, char **argv)
{
	static uint8_t frames[BATCH][MAX_FRAME];
	struct mmsghdr messages[BATCH];
	struct iovec parts[BATCH];
	size_t received = 0, count = argc == 4 ? strtoul(argv[3], NULL, 10) : 0;
	int from = count ? open_on(argv[1], 0) : -1, to = count ? open_on(argv[2], ETH_P_ALL) : -1;
	uint64_t digest = 0;

	test_reset(NULL);
	make_templates();
	while (received < count) {
		for (size_t i = 0; i < BATCH; i++) {
			parts[i] = (struct iovec){ frames[i], draw_frame(frames[i]) };
			messages[i] = (struct mmsghdr){ { .msg_iov = &parts[i], .msg_iovlen = 1 } };
		}
		if (sendmmsg(from, messages, BATCH, 0) != BATCH)
			break;
		for (size_t i = 0; i < BATCH; i++)
			parts[i].iov_len = MAX_FRAME;
		if (recvmmsg(to, messages, BATCH, 0, NULL) != BATCH)
			break;
		/* A sum, since a move to another CPU may reorder them. */
		for (size_t i = 0; i < BATCH; i++)
			digest += crc32(0, frames[i], messages[i].msg_len);
		received += BATCH;
	}
	printf("%zu %llx\n", received, (unsigned long long)digest);
	return 0;
}
