// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/roce/replay.h"

#include "loader/configure.h"

#define IFINDEX 1
#define UNWATCHED_IFINDEX 2

static void add_engine(struct replay *replay, uint64_t speed_bps)
{
	struct request request = { .node = "", .settings = settings_default(), .port_count = 1 };
	struct instance *instance;

	for (size_t i = 0; i < replay->engine_count; i++)
		if (replay->engines[i].speed_bps == speed_bps)
			return;
	if (replay->engine_count == REPLAY_MAX_SPEEDS)
		return;
	/* Flows are the first engine's to count. */
	request.settings.sample_rate = replay->engine_count ? 0 : replay->options.sample_rate;
	request.settings.incast_threshold = replay->options.incast_threshold;
	request.ports[0] =
		(struct port_request){ .link = { "capture", IFINDEX }, .speed_bps = speed_bps };
	instance = instance_new_native(1);
	configure(instance, &request);
	replay->engines[replay->engine_count++] = (struct replay_engine){ instance, speed_bps };
}

static uint64_t host_speed_bps(const struct topology *topology, uint32_t port)
{
	return port != NONE && port_is_host(topology, port) && port_link(topology, port) ?
		       port_link(topology, port)->speed_bps :
		       0;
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

/* The engine of the destination's own speed, or else the first. */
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
		    judge_of(replay, &incast.destination) != engine)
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
	if (wall_ns + replay->engines[0].instance->maps.config->ports[0].window_ns <
	    replay->last_ns) {
		replay->steps_back++;
		ifindex = UNWATCHED_IFINDEX;
	}
	for (size_t i = 0; i < replay->engine_count; i++) {
		instance_receive(replay->engines[i].instance, frame, len, ifindex, wall_ns);
		harvest(replay, &replay->engines[i], FP_INCAST_LOG - 1);
	}
}

void replay_end(struct replay *replay)
{
	for (size_t i = 0; i < replay->engine_count; i++)
		harvest(replay, &replay->engines[i], 0);
	incasts_sort(&replay->incasts);
	traffic_collect(replay->engines[0].instance, &replay->traffic);
}

void replay_free(struct replay *replay)
{
	for (size_t i = 0; i < replay->engine_count; i++)
		instance_close(&replay->engines[i].instance);
	vec_free(&replay->incasts);
	traffic_free(&replay->traffic);
	arena_free(&replay->arena);
}
