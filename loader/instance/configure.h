/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Turns what `attach` was asked for into the contents of the maps. Makes no system call. */
#pragma once

#include "loader/instance/instance.h"
#include "loader/net/link.h"

#define DEFAULT_INTERVAL_NS FP_NS_PER_MS
#define DEFAULT_TIMEOUT_NS (100 * FP_NS_PER_MS)
#define DEFAULT_SAMPLE_RATE 1024
#define MAX_SAMPLE_RATE (1U << 24)
#define DEFAULT_REFLECT_RATE 200000
#define DEFAULT_FOLLOWUP_BPS 200000000
#define DEFAULT_INCAST_THRESHOLD 0.8
/* Not STAMP's 862, where a reflector would answer, and below the ephemeral range. */
#define PROBE_UDP_PORT 8620

struct port_request {
	struct link link;
	char nic[32];
	uint64_t speed_bps; /* 0: unknown, so no incast detection */
	uint8_t gateway_mac[FP_MAC_LEN];
	bool has_gateway;
	bool gateway_is_fixed;		/* the topology gives it */
	uint8_t router_mac[FP_MAC_LEN]; /* of the router that answers on the link, or zeros */
	bool probes;
	union fp_addr peer; /* a destination of its routed probes, or zero */
	bool several_peers;
	uint32_t bond_members[FP_MAX_BOND_MEMBERS];
	enum fp_clock clock;
	struct fp_priorities priorities;
	const char *mirrors; /* "node:port", for a SPAN port; or NULL */
	bool promiscuous;
	bool lost_its_hook; /* our program was removed or overtaken, or XDP reset the port */
};

struct path_request {
	uint16_t port; /* index into the request's ports */
	uint16_t header_len;
	uint16_t inner_offset;
	uint16_t checksum;
	uint8_t header[FP_MAX_HEADER];
	uint32_t period;       /* in intervals */
	uint32_t quiet_period; /* of a leaf path, while the paths after it cross its link; or 0 */
	bool essential;	       /* never rotated */
	size_t route_len;
	const char *const *route;
	const char *via;
	uint8_t turn;
	bool learnable;
	bool traced;
	union fp_addr destination;
	bool on_link; /* the destination is on the port's own subnet, and has this address: */
	uint8_t peer_mac[FP_MAC_LEN];
	uint8_t varies;	   /* as in struct fp_path */
	uint8_t followups; /* likewise */
	uint8_t tlv_len;
	struct fp_return_tlv tlv;
	const struct fp_far_leaf_route *far_leaves;
	size_t far_leaf_count;
};

/* The IEEE 802.1p priorities that the operator chose, in place of the DCB table's. */
struct given_priorities {
	uint64_t dscps; /* a bit for each DSCP that has one */
	uint8_t of_dscp[FP_DSCPS];
};

struct settings {
	uint64_t interval_ns;
	uint64_t timeout_ns;
	uint32_t budget;       /* 0: by the interval */
	uint64_t followup_bps; /* the most that follow-up probes may use; 0: there are none */
	uint64_t sweep_ns;     /* in which every route is traced; 0: as planned */
	bool untraced;
	uint32_t max_paths;
	uint32_t sample_rate;
	double incast_threshold;
	int cpu;		/* -1: any */
	enum fp_hook_mode mode; /* FP_HOOK_NONE: the best there is */
	bool samples_sent;
	bool nic_clock; /* where it can be trusted */
	uint16_t stamp_port;
	uint64_t lifetime_ns; /* of the pacer; 0: no end */
	uint32_t size_count;
	uint16_t sizes[FP_MAX_SIZES];
	struct given_priorities priorities;
};

struct reflection {
	struct fp_prefix prefixes[FP_REFLECT_PREFIXES];
	struct fp_prefix blocks[FP_REFLECT_BLOCKS];
	size_t prefix_count, block_count;
	const union fp_addr *senders, *own;
	size_t sender_count, own_count;
	uint64_t rate; /* replies a second; 0 turns it off */
	bool stateless;
};

static inline bool reflection_is_on(const struct reflection *reflection)
{
	return reflection->rate && (reflection->prefix_count || reflection->sender_count);
}

/* `bits` counts from the top of the 128, also for IPv4. */
struct fp_prefix prefix_of(const union fp_addr *addr, unsigned int bits);

/* A port of a switch that has an agent address. */
struct switch_port {
	union fp_addr agent;
	const char *node, *name;
	uint64_t speed_bps;
	uint32_t ifindex;
	uint32_t session;
	bool mirrored;
	bool trunk; /* it leads to another switch */
};

/* One address of a host, and the switch port that leads to it. */
struct host_address {
	union fp_addr address;
	union fp_addr agent; /* zero if the topology has none for the switch */
	uint32_t ifindex;
	uint64_t speed_bps;
};

struct collection {
	struct fp_senders sflow, mirror;
	uint16_t sflow_port; /* 0: the usual */
	uint32_t mirror_offset;
	bool has_mirror_offset;
	uint64_t speed_bps; /* for ports whose speed is not known otherwise */
	uint32_t max_flows; /* 0: the default */
	bool consume_sflow;
	uint64_t wanted_incast_ns; /* 0: the default */

	/* From the topology. collection_free() releases them. */
	struct switch_port *ports;
	size_t port_count;
	struct host_address *hosts;
	size_t host_count;
	size_t fabric_ports; /* cabled switch ports, with or without an agent */
};

static inline void collection_free(struct collection *collection)
{
	free(collection->ports);
	free(collection->hosts);
}

struct request {
	const char *node;
	struct settings settings;
	struct port_request ports[FP_MAX_PORTS];
	size_t port_count;
	struct path_request *paths;
	size_t path_count;
	uint64_t planned_sweep_ns;
	uint64_t plan_id;
	struct reflection reflection;
	struct collection collection;
	const char *rdma_root; /* or NULL */
	uint64_t tai_offset_ns;
};

#define ANY_CPU UINT64_MAX

struct settings settings_default(void);
/* Keeps the pacer on `cpu`, unless that is ANY_CPU. Fails if the machine has no such CPU. */
int settings_choose_cpu(struct settings *settings, uint64_t cpu);

/* Whether configure() can hold the request in maps of this capacity. */
int configure_check(const struct request *request, uint32_t path_capacity);

/*
 * Rewrites the configuration; paths that stay keep their slot and history. The pacer must not be
 * in a tick. Cannot fail after configure_check().
 */
void configure(struct instance *instance, const struct request *request);

/* Drops a path's probes in flight, which then count as neither returned nor lost. */
void path_forget_flights(struct fp_path_state *state);
