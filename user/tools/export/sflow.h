/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* An sFlow version 5 agent: sampled headers go out as expanded flow samples. */
#pragma once
#include "maps/feed.h"
#include "user/lib/vec.h"
#include "user/tools/export/datagram.h"

struct sflow_source {
	uint32_t ifindex, sequence, pool;
};

struct sflow_counters {
	uint32_t ifindex, sequence;
	uint64_t speed_bps, in_octets, out_octets;
};

struct sflow_agent {
	struct datagram out;
	union fp_addr address;
	uint64_t started_ns;
	uint32_t sequence;
	uint32_t samples; /* in the open datagram */
	size_t count_at;
	VEC(struct sflow_source) sources;
};

/* Adds the sample's rate, frame, input and output ports and direction to the open datagram. */
void sflow_add(struct sflow_agent *agent, const struct fp_sample *sample);
/* Adds a counter sample of an Ethernet port that is up. */
void sflow_add_counters(struct sflow_agent *agent, const struct sflow_counters *port);
void sflow_flush(struct sflow_agent *agent);
void sflow_close(struct sflow_agent *agent);
