// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/replay/replay.h"

#include <arpa/inet.h>
#include <sys/stat.h>

#include "loader/base/clock.h"
#include "loader/instance/collector_table.h"
#include "maps/address.h"
#include "user/analysis/coverage.h"
#include "user/analysis/incast.h"
#include "user/collect/coverage.h"
#include "user/collect/incast.h"
#include "user/collect/traffic.h"
#include "user/tools/attach/switch_ports.h"
#include "user/tools/replay/capture.h"

#define IFINDEX 1
#define UNWATCHED_IFINDEX 2

#define REPLAY_FLOWS 65536
#define MAX_DATAGRAM 16000
/* An sFlow datagram is read to its end. */
#define MAX_FRAME 16384

/* A capture is decoded whoever sent it. */
static void collect_all(const struct replay_options *options, struct collection *collection)
{
	*collection = options->collection;
	collection->sflow.count = collection->mirror.count = 1;
	collection->speed_bps = options->speed_bps ? options->speed_bps : REPLAY_DEFAULT_SPEED_BPS;
	if (!collection->max_flows && !options->topology)
		collection->max_flows = REPLAY_FLOWS;
	if (options->topology)
		collection_declare(options->topology, collection);
	for (size_t i = 0; options->speed_bps && i < collection->port_count; i++)
		collection->ports[i].speed_bps = options->speed_bps;
	for (size_t i = 0; options->speed_bps && i < collection->host_count; i++)
		collection->hosts[i].speed_bps = options->speed_bps;
}

static void add_engine(struct replay *replay, uint64_t speed_bps)
{
	struct request request = { .node = "", .settings = settings_default(), .port_count = 1 };
	struct instance *instance;

	for (size_t i = 0; i < replay->engine_count; i++)
		if (replay->engines[i].speed_bps == speed_bps)
			return;
	if (replay->engine_count == REPLAY_MAX_SPEEDS)
		return;
	/* Flows, sFlow and mirrors are the first engine's. */
	request.settings.sample_rate = replay->engine_count ? 0 : replay->options.sample_rate;
	request.settings.incast_threshold = replay->options.incast_threshold;
	request.ports[0] =
		(struct port_request){ .link = { "capture", IFINDEX }, .speed_bps = speed_bps };
	if (!replay->engine_count)
		collect_all(&replay->options, &request.collection);
	instance = instance_new_native(1, collector_table_capacity(&request.collection));
	configure(instance, &request);
	collection_free(&request.collection);
	replay->engines[replay->engine_count++] = (struct replay_engine){ instance, speed_bps };
}

static uint64_t host_speed_bps(const struct topology *topology, uint32_t port)
{
	if (port == NONE || !port_is_host(topology, port) || !port_link(topology, port))
		return 0;
	return port_link(topology, port)->speed_bps ? port_link(topology, port)->speed_bps :
						      REPLAY_DEFAULT_SPEED_BPS;
}

void replay_begin(struct replay *replay, const struct replay_options *options)
{
	*replay = (struct replay){ .options = *options };
	for (uint32_t port = 0;
	     !options->speed_bps && options->topology && port < options->topology->ports.count;
	     port++)
		if (host_speed_bps(options->topology, port))
			add_engine(replay, host_speed_bps(options->topology, port));
	if (!replay->engine_count)
		add_engine(replay,
			   options->speed_bps ? options->speed_bps : REPLAY_DEFAULT_SPEED_BPS);
}

/* The engine that judges a destination: the one of its own speed, or else the first. */
static const struct replay_engine *judge_of(const struct replay *replay,
					    const union fp_addr *destination)
{
	const struct topology *topology = replay->options.topology;
	uint64_t speed_bps =
		topology ? host_speed_bps(topology, topology_find_address(topology, destination)) :
			   0;

	for (size_t i = 0; i < replay->engine_count; i++)
		if (replay->engines[i].speed_bps == speed_bps)
			return &replay->engines[i];
	return replay->engines;
}

/* Copies out all but the latest `keep` records, which may still be growing. */
static void harvest(struct replay *replay, struct replay_engine *engine, uint64_t keep)
{
	struct incast incast;

	while (engine->harvested + keep < engine->instance->maps.feed->incasts) {
		if (!incast_fetch(engine->instance, ++engine->harvested, &replay->arena, &incast) ||
		    (addr_is_zero(&incast.agent) &&
		     judge_of(replay, &incast.destination) != engine))
			continue;
		if (replay->options.topology)
			incast_name(&incast, replay->options.topology);
		vec_push(&replay->incasts, incast);
	}
}

void replay_frame(void *context, const uint8_t *frame, uint32_t len, uint64_t wall_ns)
{
	struct replay *replay = context;
	uint32_t ifindex = IFINDEX;

	if (!replay->frames++)
		replay->first_ns = wall_ns;
	replay->last_ns = MAX(replay->last_ns, wall_ns);
	/* The clock cannot go back, and bytes piled on one instant would look like an incast. */
	if (wall_ns + replay->engines[0].instance->maps.config->ports[0].metering.window_ns <
	    replay->last_ns) {
		replay->steps_back++;
		ifindex = UNWATCHED_IFINDEX;
	}
	for (size_t i = 0; i < replay->engine_count; i++) {
		instance_receive(replay->engines[i].instance, frame, len, ifindex, wall_ns);
		harvest(replay, &replay->engines[i],
			fp_entries(&replay->engines[i].instance->maps, incasts) - 1);
	}
}

/* Replays a file that is one bare sFlow datagram, as sflowtool and others save them. */
static int replay_datagram(struct replay *replay, struct input *input, uint64_t wall_ns)
{
	struct {
		struct fp_eth eth;
		struct fp_ipv4 ip;
		struct fp_udp udp;
		uint8_t payload[MAX_DATAGRAM];
	} FP_WIRE frame = { { .type = htons(FP_ETH_IPV4) },
			    { 0x45, .protocol = FP_PROTO_UDP },
			    { .dst = replay->engines[0].instance->maps.config->sflow_port } };
	ssize_t got = 1;
	size_t len = 0;

	for (; got > 0 && len < sizeof(frame.payload); len += MAX(got, 0))
		got = input_read(input, frame.payload + len, sizeof(frame.payload) - len);
	if (got < 0)
		return (int)got;
	frame.ip.length = htons(sizeof(frame.ip) + sizeof(frame.udp) + len);
	replay_frame(replay, (const uint8_t *)&frame, offsetof(typeof(frame), payload) + len,
		     wall_ns);
	return 0;
}

int replay_file(struct replay *replay, const char *path)
{
	static const char sflow[7] = { [3] = 5 };
	struct capture_reader reader = { replay_frame, replay, "RoCEv2", MAX_FRAME };
	AUTO_INPUT struct input *input = NULL;
	char start[sizeof(sflow)] = {};
	struct stat status;
	int err = input_open_binary(path, &input);

	if (!err)
		err = input_peek(input, start, sizeof(start));
	if (err)
		return err;
	if (memcmp(start, sflow, sizeof(sflow)) != 0)
		return capture_read(input, &reader);
	return replay_datagram(replay, input,
			       stat(path, &status) ? wall_ns() : status.st_mtime * FP_NS_PER_S);
}

void replay_end(struct replay *replay)
{
	for (size_t i = 0; i < replay->engine_count; i++)
		harvest(replay, &replay->engines[i], 0);
	incasts_join_judgements(&replay->incasts);
	incasts_count_recurrence(&replay->incasts);
	incasts_merge(&replay->incasts, &replay->arena);
	sampling_coverage_collect(replay->engines[0].instance, &replay->sampling);
	agents_collect(replay->engines[0].instance, &replay->arena, &replay->agents);
	agents_add_findings(&replay->agents, &replay->arena, &replay->findings);
	incasts_sort(&replay->incasts);
	traffic_collect(replay->engines[0].instance, &replay->traffic);
}

void replay_free(struct replay *replay)
{
	for (size_t i = 0; i < replay->engine_count; i++)
		instance_close(&replay->engines[i].instance);
	vec_free(&replay->incasts);
	vec_free(&replay->agents);
	vec_free(&replay->findings);
	traffic_free(&replay->traffic);
	arena_free(&replay->arena);
}
