// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/ping/socket.h"

#include <arpa/inet.h>
#include <linux/if_packet.h>
#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>
#include <pcap/pcap.h>
#include <poll.h>
#include <sys/random.h>

#include "loader/base/checksum.h"
#include "loader/base/clock.h"
#include "user/lib/ip_header.h"
#include "user/lib/stop.h"

#define MAX_FRAME (FP_PROBE_MAX_IP_LEN + sizeof(struct fp_eth))
#define CAPTURE_BYTES (16 << 20)
#define ICMP_HEADER_LEN 8

struct sent_probe {
	uint64_t sent_ns;
	uint32_t padding;
	__be16 source_port;
	bool answered;
};

struct probe_socket {
	struct port_request port;
	pcap_t *capture;
	int sender;
	uint64_t cookie; /* a random number that takes the place of the probe's tag */
	VEC(struct sent_probe) sent;
};

static int start_capture(struct probe_socket *sock, uint16_t stamp_port)
{
	AUTO_FREE char *rule = xasprintf(
		"icmp or icmp6 or ip6 proto 41 or ip6 proto 43 or udp dst port %d or udp src port %u",
		PROBE_UDP_PORT, stamp_port);
	struct link link = sock->port.link;
	char why[PCAP_ERRBUF_SIZE] = "";
	struct bpf_program filter;
	int err;

	/* The answer may come in on any member of a bond. */
	if (link.bond)
		link_by_index(link.bond, &link);
	sock->capture = pcap_create(link.name, why);
	if (!sock->capture)
		return fail_system(-EIO, "cannot listen on %s: %s", link.name, why);
	pcap_set_snaplen(sock->capture, MAX_FRAME);
	pcap_set_buffer_size(sock->capture, CAPTURE_BYTES);
	pcap_set_immediate_mode(sock->capture, true);
	pcap_set_tstamp_precision(sock->capture, PCAP_TSTAMP_PRECISION_NANO);
	if (pcap_activate(sock->capture) < 0 || pcap_setdirection(sock->capture, PCAP_D_IN) ||
	    pcap_setnonblock(sock->capture, true, why) ||
	    pcap_compile(sock->capture, &filter, rule, true, PCAP_NETMASK_UNKNOWN))
		return fail_system(-EIO, "cannot listen on %s: %s", link.name,
				   pcap_geterr(sock->capture));
	err = pcap_setfilter(sock->capture, &filter);
	pcap_freecode(&filter);
	return err ? fail_system(-EIO, "cannot listen on %s: %s", link.name,
				 pcap_geterr(sock->capture)) :
		     0;
}

int probe_socket_open(const struct port_request *port, uint16_t stamp_port,
		      struct probe_socket **opened)
{
	CLEANUP(probe_socket_close) struct probe_socket *sock = xcalloc(1, sizeof(*sock));
	int err;

	sock->port = *port;
	sock->sender = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0);
	if (sock->sender < 0)
		return fail_system(-errno,
				   "cannot open a packet socket: %m; that takes CAP_NET_RAW");
	if (!port->has_gateway)
		return fail_system(
			-EHOSTUNREACH,
			"no router answered on %s; mend the link, or give the port a gateway_mac",
			port->link.name);
	if (getrandom(&sock->cookie, sizeof(sock->cookie), 0) < 0)
		return fail_errno("cannot draw a random number");
	err = start_capture(sock, stamp_port);
	if (!err)
		*opened = TAKE(sock, NULL);
	return err;
}

void probe_socket_close(struct probe_socket **pointer)
{
	struct probe_socket *sock = TAKE(*pointer, NULL);

	if (!sock)
		return;
	if (sock->capture)
		pcap_close(sock->capture);
	close_fd(&sock->sender);
	vec_free(&sock->sent);
	free(sock);
}

static uint8_t padding_byte(uint32_t serial, size_t index)
{
	return (serial + index) * 0x9e3779b9U >> 24;
}

static void put_payload(const struct probe_socket *sock, const struct path_request *path,
			const struct sent_probe *record, uint8_t *at)
{
	struct fp_stamp_tlv padding = { FP_STAMP_TLV_UNRECOGNISED, FP_STAMP_TLV_PADDING,
					htons(record->padding) };
	uint32_t serial = record - sock->sent.items;
	uint64_t now_ns = wall_ns();
	/*
	 * No path has the id 0, so an attached program passes the returning probe on to us. The
	 * serial takes the place of the send time.
	 */
	struct fp_probe probe = {
		.stamp = { htonl(serial),
			   { htonl(now_ns / FP_NS_PER_S + FP_NTP_UNIX_EPOCH),
			     htonl((now_ns % FP_NS_PER_S << 32) / FP_NS_PER_S) },
			   htons(FP_STAMP_ERROR_ESTIMATE),
			   htons(sock->cookie | 0x8000) },
		.identity = { FP_STAMP_TLV_UNRECOGNISED, FP_STAMP_TLV_PROBE,
			      htons(FP_PROBE_IDENTITY_LEN) },
		.sent_ns = htobe64(serial),
		.tag = sock->cookie,
	};

	at = mempcpy(mempcpy(mempcpy(at, &probe, FP_PROBE_LEN), &path->tlv, path->tlv_len),
		     &padding, sizeof(padding));
	for (size_t i = 0; i < record->padding; i++)
		at[i] = padding_byte(serial, i);
}

static void finish_headers(const struct path_request *path, uint8_t *packet, uint32_t ip_len,
			   uint8_t hop_limit, uint16_t id)
{
	struct fp_udp *udp = (void *)(packet + path->header_len - sizeof(*udp));
	struct fp_ipv6 *outer = (void *)packet, *inner = (void *)(packet + path->inner_offset);
	struct fp_ipv4 *ipv4 = (void *)packet;
	uint16_t lengths[2], sum;

	lengths[0] = lengths[1] = udp->length = htons(ip_len - path->header_len + sizeof(*udp));
	sum = checksum_add(path->checksum, lengths, sizeof(lengths));
	sum = checksum_add(sum, udp + 1, FP_PROBE_LEN);
	sum = checksum_add(sum, packet + path->header_len + FP_PROBE_LEN + path->tlv_len,
			   ip_len - path->header_len - FP_PROBE_LEN - path->tlv_len);
	udp->checksum = sum == 0xffff ? sum : ~sum;
	if (header_is_ipv4(packet)) {
		ipv4->length = htons(ip_len);
		ipv4->id = htons(id);
		ipv4->ttl = hop_limit ? hop_limit : ipv4->ttl;
		ipv4->checksum = ~checksum_add(0, ipv4, sizeof(*ipv4));
	} else {
		outer->payload_length = htons(ip_len - sizeof(*outer));
		inner->payload_length = htons(ip_len - path->inner_offset - sizeof(*inner));
		outer->hop_limit = hop_limit ? hop_limit : outer->hop_limit;
	}
}

int probe_socket_send(struct probe_socket *sock, const struct path_request *path, uint8_t hop_limit,
		      uint32_t ip_len)
{
	uint32_t least = path->header_len + path->tlv_len + FP_PROBE_LEAST_LEN,
		 serial = sock->sent.count;
	struct sockaddr_ll out = { .sll_family = AF_PACKET,
				   .sll_ifindex = (int)sock->port.link.ifindex };
	struct fp_eth eth = { .type = htons(header_is_ipv4(path->header) ? FP_ETH_IPV4 :
									   FP_ETH_IPV6) };
	uint8_t frame[MAX_FRAME], *packet = frame + sizeof(eth);
	struct sent_probe *record;

	if (ip_len && (ip_len < least || ip_len > MIN(sock->port.link.mtu, FP_PROBE_MAX_IP_LEN)))
		return fail_input(
			"--size is %u; this probe's headers take %u bytes, and the MTU of %s is %u",
			ip_len, least, sock->port.link.name, sock->port.link.mtu);
	ip_len = MAX(ip_len, least);
	record = vec_push(&sock->sent, { .padding = ip_len - least });
	memcpy(&record->source_port, path->header + path->header_len - sizeof(struct fp_udp),
	       sizeof(record->source_port));
	memcpy(eth.dst, sock->port.gateway_mac, FP_MAC_LEN);
	memcpy(eth.src, sock->port.link.mac, FP_MAC_LEN);
	put_payload(sock, path, record,
		    mempcpy(mempcpy(frame, &eth, sizeof(eth)), path->header, path->header_len));
	finish_headers(path, packet, ip_len, hop_limit, sock->cookie + serial);
	out.sll_protocol = eth.type;
	record->sent_ns = monotonic_ns();
	/* A link that drops the probe at once, as a veth does, gives ENOBUFS. */
	if (sendto(sock->sender, frame, sizeof(eth) + ip_len, 0, (void *)&out, sizeof(out)) < 0 &&
	    errno != ENOBUFS)
		return fail_errno("cannot send on %s", sock->port.link.name);
	return (int)serial;
}

/* An ICMPv4 error need quote no more than the UDP header, so the IP id identifies the probe. */
static uint32_t serial_quoted(const struct probe_socket *sock, const uint8_t *quote, size_t len)
{
	const struct fp_ipv4 *ip = (const void *)quote;
	const struct fp_udp *udp = (const void *)(ip + 1);
	uint32_t latest = sock->sent.count - 1, age;

	if (len < sizeof(*ip) + sizeof(*udp) || ip->version_ihl != 0x45 ||
	    ip->protocol != FP_PROTO_UDP)
		return NONE;
	age = (uint16_t)(sock->cookie + latest - ntohs(ip->id));
	return age < sock->sent.count && sock->sent.items[latest - age].source_port == udp->src ?
		       latest - age :
		       NONE;
}

static bool padding_is_whole(const struct probe_socket *sock, uint32_t serial, const uint8_t *tlvs,
			     const uint8_t *end)
{
	size_t padding = sock->sent.items[serial].padding;

	if (end - tlvs >= (ptrdiff_t)sizeof(struct fp_return_tlv) &&
	    tlvs[1] == FP_STAMP_TLV_RETURN_PATH)
		tlvs += sizeof(struct fp_return_tlv);
	if (end - tlvs < (ptrdiff_t)(sizeof(struct fp_stamp_tlv) + padding))
		return false;
	for (size_t i = 0; i < padding; i++)
		if (tlvs[sizeof(struct fp_stamp_tlv) + i] != padding_byte(serial, i))
			return false;
	return true;
}

/* A redirect quotes the probe too, and says nothing of its fate. */
static bool is_icmp_error(uint8_t protocol, uint8_t type)
{
	return protocol == FP_PROTO_ICMPV6 ? !(type & ICMP6_INFOMSG_MASK) : type != ICMP_REDIRECT;
}

static bool parse_answer(const struct probe_socket *sock, const uint8_t *packet, size_t len,
			 struct answer *answer)
{
	const uint8_t *tag = memmem(packet, len, &sock->cookie, sizeof(sock->cookie));
	struct header_summary header = header_summarise(packet);
	uint64_t serial = NONE;

	if (len < (size_t)header.len + ICMP_HEADER_LEN)
		return false;
	*answer = (struct answer){ .from = header.source };
	if (tag && tag >= packet + offsetof(struct fp_probe, tag)) {
		memcpy(&serial, tag - sizeof(serial), sizeof(serial));
		serial = be64toh(serial);
	}
	if (header.next == FP_PROTO_ICMP || header.next == FP_PROTO_ICMPV6) {
		if (!is_icmp_error(header.next, packet[header.len]))
			return false;
		answer->kind = ANSWER_ICMP;
		answer->expired =
			packet[header.len] ==
			(header.next == FP_PROTO_ICMP ? ICMP_TIME_EXCEEDED : ICMP6_TIME_EXCEEDED);
		if (!tag && header.next == FP_PROTO_ICMP)
			serial = serial_quoted(sock, packet + header.len + ICMP_HEADER_LEN,
					       len - header.len - ICMP_HEADER_LEN);
	}
	if (serial >= sock->sent.count)
		return false;
	answer->serial = serial;
	if (tag && answer->kind != ANSWER_ICMP &&
	    !padding_is_whole(sock, serial, tag + FP_PROBE_LEN - offsetof(struct fp_probe, tag),
			      packet + len))
		answer->kind = ANSWER_CORRUPT;
	return true;
}

/* The RTT excludes this process's wait to be woken, unless the wall clock stepped meanwhile. */
static void time_answer(struct probe_socket *sock, const struct pcap_pkthdr *header,
			struct answer *answer)
{
	uint64_t waited_ns = wall_ns() - (header->ts.tv_sec * FP_NS_PER_S + header->ts.tv_usec);
	struct sent_probe *record = &sock->sent.items[answer->serial];

	answer->rtt_ns = monotonic_ns() - record->sent_ns;
	answer->rtt_ns -= waited_ns < answer->rtt_ns ? waited_ns : 0;
	answer->repeated = TAKE(record->answered, true);
}

int probe_socket_receive(struct probe_socket *sock, uint64_t deadline_ns, struct answer *answer)
{
	struct pollfd waiting = { pcap_get_selectable_fd(sock->capture), POLLIN };

	while (!stop_requested()) {
		uint64_t now_ns = monotonic_ns(), left_ns = deadline_ns - MIN(now_ns, deadline_ns);
		struct pcap_pkthdr *header;
		const uint8_t *frame;
		int got = pcap_next_ex(sock->capture, &header, &frame);

		if (got < 0)
			return fail_system(-EIO, "cannot listen on %s: %s", sock->port.link.name,
					   pcap_geterr(sock->capture));
		if (got && header->caplen >= sizeof(struct fp_eth) + sizeof(struct fp_ipv6) &&
		    parse_answer(sock, frame + sizeof(struct fp_eth),
				 header->caplen - sizeof(struct fp_eth), answer)) {
			time_answer(sock, header, answer);
			return 1;
		}
		/* Queued frames are read up to a second late, so that a stall here loses none. */
		if (!left_ns && (!got || now_ns > deadline_ns + FP_NS_PER_S))
			break;
		if (!got)
			ppoll(&waiting, 1,
			      &(struct timespec){ (time_t)(left_ns / FP_NS_PER_S),
						  (long)(left_ns % FP_NS_PER_S) },
			      NULL);
	}
	return 0;
}

uint64_t probe_socket_missed(struct probe_socket *sock)
{
	struct pcap_stat statistics = {};

	pcap_stats(sock->capture, &statistics);
	return statistics.ps_drop;
}
