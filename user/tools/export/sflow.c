// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/export/sflow.h"

#include "loader/base/clock.h"
#include "maps/address.h"

#define FLOW_SAMPLE_EXPANDED 3
#define COUNTER_SAMPLE_EXPANDED 4
#define COUNTER_SAMPLE_LEN (24 + RECORD_INTERFACE_LEN)
#define RECORD_INTERFACE 1
#define RECORD_INTERFACE_LEN 88
#define IFTYPE_ETHERNET 6
#define FULL_DUPLEX 1
#define ADMIN_AND_OPER_UP 3
#define UNKNOWN_COUNT 0xffffffff
#define SAMPLE_HEAD_LEN 44
#define RECORD_HEADER 1
#define RECORD_HEAD_LEN 16
#define PROTOCOL_ETHERNET 1
#define FCS_LEN 4

static void put_words(struct datagram *out, const uint32_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		datagram_number(out, words[i], sizeof(*words));
}

#define PUT(out, ...)                                     \
	put_words(out, (const uint32_t[]){ __VA_ARGS__ }, \
		  ARRAY_SIZE(((const uint32_t[]){ __VA_ARGS__ })))

static void begin(struct sflow_agent *agent)
{
	bool ipv4 = addr_is_ipv4(&agent->address);

	agent->started_ns = agent->started_ns ? agent->started_ns : monotonic_ns();
	agent->sequence++;
	PUT(&agent->out, 5, ipv4 ? 1 : 2);
	datagram_put(&agent->out, agent->address.bytes + (ipv4 ? 12 : 0), ipv4 ? 4 : 16);
	PUT(&agent->out, 0, agent->sequence, (monotonic_ns() - agent->started_ns) / FP_NS_PER_MS,
	    0);
	agent->count_at = agent->out.len - sizeof(uint32_t);
}

static struct sflow_source *source_of(struct sflow_agent *agent, uint32_t ifindex)
{
	vec_for_each(source, &agent->sources)
		if (source->ifindex == ifindex)
			return source;
	return vec_push(&agent->sources, { ifindex });
}

void sflow_add(struct sflow_agent *agent, const struct fp_sample *sample)
{
	const struct fp_point *point = &sample->point;
	struct sflow_source *source =
		source_of(agent, point->leaving ? point->output : point->input);
	uint32_t padded = DIV_ROUND_UP(sample->captured, 4) * 4,
		 record_len = RECORD_HEAD_LEN + padded;
	uint32_t sample_len = SAMPLE_HEAD_LEN + 8 + record_len;

	if (agent->out.len + 8 + sample_len > DATAGRAM_LEN)
		sflow_flush(agent);
	if (!agent->samples++)
		begin(agent);
	source->sequence++;
	source->pool += sample->rate;
	PUT(&agent->out, FLOW_SAMPLE_EXPANDED, sample_len, source->sequence, 0, source->ifindex,
	    sample->rate, source->pool, 0, 0, point->input, 0, point->output, 1);
	PUT(&agent->out, RECORD_HEADER, record_len, PROTOCOL_ETHERNET, sample->frame_len + FCS_LEN,
	    FCS_LEN, sample->captured);
	datagram_put(&agent->out, sample->data, sample->captured);
	datagram_number(&agent->out, 0, padded - sample->captured);
}

/* The octets, and then that many counts of packets and errors that are not known. */
static void put_octets(struct datagram *out, uint64_t octets, size_t unknown)
{
	datagram_number(out, octets, sizeof(octets));
	while (unknown--)
		PUT(out, UNKNOWN_COUNT);
}

void sflow_add_counters(struct sflow_agent *agent, const struct sflow_counters *port)
{
	if (agent->out.len + 8 + COUNTER_SAMPLE_LEN > DATAGRAM_LEN)
		sflow_flush(agent);
	if (!agent->samples++)
		begin(agent);
	PUT(&agent->out, COUNTER_SAMPLE_EXPANDED, COUNTER_SAMPLE_LEN, port->sequence, 0,
	    port->ifindex, 1, RECORD_INTERFACE, RECORD_INTERFACE_LEN, port->ifindex,
	    IFTYPE_ETHERNET);
	datagram_number(&agent->out, port->speed_bps, sizeof(port->speed_bps));
	PUT(&agent->out, FULL_DUPLEX, ADMIN_AND_OPER_UP);
	put_octets(&agent->out, port->in_octets, 6);
	put_octets(&agent->out, port->out_octets, 5);
	PUT(&agent->out, 0);
}

void sflow_flush(struct sflow_agent *agent)
{
	if (!agent->samples)
		return;
	datagram_patch(&agent->out, agent->count_at, TAKE(agent->samples, 0), sizeof(uint32_t));
	datagram_send(&agent->out);
}

void sflow_close(struct sflow_agent *agent)
{
	datagram_close(&agent->out);
	vec_free(&agent->sources);
}
