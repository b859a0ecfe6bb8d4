/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A switch and its sFlow agent, from the vendors' documents and hsflowd's source. It shares neither
 * code nor assumptions with the collector:
 *
 * - senders are bursty, and mix full frames with a message's first and last ones and with ACKs;
 * - each port counts packets down to its next sample, as an ASIC does;
 * - one token bucket polices the samples of the whole switch;
 * - the agent fills 1,400-byte datagrams, and flushes them on a tick;
 * - ports are polled in turn, from counters that are refreshed once a second.
 */
#pragma once
#include "selftests/support/telemetry.h"

#define MODEL_PORTS 128
#define MODEL_STREAMS 400
#define MODEL_PORT_BPS 400e9
#define MODEL_LAG_IFINDEX 1000001

/* Host N has the address 10.0.N/256.N%256. Ports are ifIndexes, from 1. */
struct model_stream {
	uint32_t from, to;
	uint32_t input, output;
	double load; /* of a port, on average */
	bool tcp;    /* jumbo frames that are not RoCE */
	uint32_t vni;
	double owed_bytes; /* the model's own */
};

enum model_direction {
	MODEL_INGRESS,
	MODEL_EGRESS,
	MODEL_BOTH,
};

struct model_port {
	double octets[2], published[2]; /* in and out */
	double pool;
	double countdown[2];
	double next_poll_s;
	uint32_t sequence, made_up_pool, drops;
	bool used;
};

struct switch_model {
	/* The test sets these, and may change them between runs. */
	uint32_t agent, sender; /* 172.16.0.0 + N; the sender is the agent if 0 */
	uint32_t sub_agent;
	uint32_t rate;
	double policer;	     /* samples a second, with a burst of as many; 0: none */
	double agent_drops;  /* the share that the agent drops, and counts */
	double poll_s;	     /* 0: no counters */
	double flush_s;	     /* 0: every 10 ms */
	uint32_t header_len; /* 0: 128 */
	enum model_direction direction;
	bool real_pool, no_output_port, short_frame_length;
	uint32_t lag_members;  /* ports 1 to this many are one LAG, which has no counters */
	bool lag_records;      /* their counters say so */
	const char *host_name; /* sent with the counters, as are the ports' names */
	struct model_stream streams[MODEL_STREAMS];
	size_t stream_count;
	void (*deliver)(const struct bytes *frame, double time_s);

	/* The model's own. */
	double now_s, tokens, next_flush_s, next_refresh_s;
	struct model_port ports[MODEL_PORTS + 1];
	struct bytes pending;
	uint32_t pending_count, sequence;
};

/* Adds `senders` hosts that share `load` toward host `to`, each by an input port of its own. */
void model_add_senders(struct switch_model *model, uint32_t senders, uint32_t to, uint32_t output,
		       double load);
/* Scales the streams that leave by `output` to this load in all. */
void model_set_load(struct switch_model *model, uint32_t output, double load);
/* Lets time pass. */
void model_run(struct switch_model *model, double seconds);
