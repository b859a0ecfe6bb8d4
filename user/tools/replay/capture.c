// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/replay/capture.h"

#include <arpa/inet.h>
#include <pcap/pcap.h>
#include <pcap/sll.h>
#include <string.h>

#include "maps/counters.h"
#include "maps/wire.h"
#include "user/lib/units.h"

#define BY_IP_VERSION (-1)

/* A link type that is turned into Ethernet by replacing its header. */
static const struct framing {
	int link_type;
	uint32_t header_len;
	int type_offset; /* of the EtherType */
} framings[] = {
	{ DLT_EN10MB, sizeof(struct fp_eth), offsetof(struct fp_eth, type) },
	{ DLT_LINUX_SLL, SLL_HDR_LEN, offsetof(struct sll_header, sll_protocol) },
	{ DLT_LINUX_SLL2, SLL2_HDR_LEN, offsetof(struct sll2_header, sll2_protocol) },
	{ DLT_RAW, 0, BY_IP_VERSION },
	{ DLT_IPV4, 0, BY_IP_VERSION },
	{ DLT_IPV6, 0, BY_IP_VERSION },
	{ DLT_NULL, 4, BY_IP_VERSION },
	{ DLT_LOOP, 4, BY_IP_VERSION },
};

/* Returns the length of the Ethernet frame, of which `keep` bytes at most are kept. */
static uint32_t reframe(const struct framing *framing, const uint8_t *data, uint32_t len,
			uint8_t *frame, uint32_t keep)
{
	struct fp_eth eth = {};

	if (len <= framing->header_len)
		return 0;
	if (framing->type_offset == BY_IP_VERSION)
		eth.type = htons(data[framing->header_len] >> 4 == 6 ? FP_ETH_IPV6 : FP_ETH_IPV4);
	else
		memcpy((uint8_t *)&eth + offsetof(struct fp_eth, type), data + framing->type_offset,
		       sizeof(eth.type));
	len = MIN(len - framing->header_len, keep - sizeof(eth));
	memcpy(mempcpy(frame, &eth, sizeof(eth)), data + framing->header_len, len);
	return sizeof(eth) + len;
}

static int read_frames(pcap_t *pcap, const char *name, const struct capture_reader *reader)
{
	const struct framing *framing = framings;
	AUTO_FREE uint8_t *frame = xcalloc(reader->keep, 1);
	struct pcap_pkthdr *header;
	const uint8_t *data;
	uint64_t count = 0;
	int status;

	while (framing < framings + ARRAY_SIZE(framings) &&
	       framing->link_type != pcap_datalink(pcap))
		framing++;
	if (framing == framings + ARRAY_SIZE(framings))
		return fail_input(
			"%s has link type %s, which carries no %s; give a capture of Ethernet, Linux cooked or raw IP frames",
			name, pcap_datalink_val_to_description_or_dlt(pcap_datalink(pcap)),
			reader->sought);

	for (; (status = pcap_next_ex(pcap, &header, &data)) == 1; count++) {
		uint64_t wall_ns =
			(uint64_t)header->ts.tv_sec * FP_NS_PER_S + (uint64_t)header->ts.tv_usec;

		if (framing->link_type == DLT_EN10MB)
			reader->handler(reader->context, data, header->caplen, wall_ns);
		else
			reader->handler(reader->context, frame,
					reframe(framing, data, header->caplen, frame, reader->keep),
					wall_ns);
		if (reader->err && *reader->err)
			return *reader->err;
	}
	if (status == PCAP_ERROR_BREAK)
		return 0;
	return fail_input("%s cannot be read beyond packet %s: %s%s", name,
			  format_count(count).text, pcap_geterr(pcap),
			  strstr(pcap_geterr(pcap), "snapshot length") ?
				  "; `editcap -F nsecpcap` makes it readable" :
				  "");
}

int capture_read(struct input *input, const struct capture_reader *reader)
{
	FILE *stream = input_stream(input);
	char why[PCAP_ERRBUF_SIZE];
	pcap_t *pcap;
	int err;

	if (!stream)
		return fail_errno("cannot read %s", input_name(input));
	pcap = pcap_fopen_offline_with_tstamp_precision(stream, PCAP_TSTAMP_PRECISION_NANO, why);
	if (!pcap) {
		fclose(stream);
		return fail_input("%s is not a pcap or pcapng capture: %s", input_name(input), why);
	}
	err = read_frames(pcap, input_name(input), reader);
	pcap_close(pcap);
	return err;
}
