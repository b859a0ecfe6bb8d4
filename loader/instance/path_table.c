// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/instance/path_table.h"

#include <endian.h>
#include <string.h>

#include "loader/instance/far_leaf_table.h"

/* A probe costs 1 to 1.5 us, so this leaves the pacer's CPU more than half of each tick. */
#define BUDGET_PER_MS 256
#define NO_SLOT UINT32_MAX

/* The name pool while it is being filled; with no text, it only measures. */
struct pool {
	char *text;
	size_t used;
	/* Routes come in order and double back on themselves, so recent names are what repeats. */
	struct {
		const char *name;
		uint32_t offset;
	} recent[FP_MAX_ROUTE];
	size_t next;
};

static uint32_t pool_add(struct pool *pool, const char *name)
{
	uint32_t offset = pool->used;

	if (!name)
		return FP_ROUTE_UNKNOWN;
	for (size_t i = 0; i < ARRAY_SIZE(pool->recent); i++)
		if (pool->recent[i].name && !strcmp(pool->recent[i].name, name))
			return pool->recent[i].offset;
	if (pool->text)
		memcpy(pool->text + offset, name, strlen(name) + 1);
	pool->used += strlen(name) + 1;
	pool->recent[pool->next].name = name;
	pool->recent[pool->next].offset = offset;
	pool->next = (pool->next + 1) % ARRAY_SIZE(pool->recent);
	return offset;
}

static void store_names(struct pool *pool, const struct path_request *wanted, struct fp_path *path)
{
	for (size_t hop = 0; hop < wanted->route_len; hop++)
		path->route[hop] = pool_add(pool, wanted->route[hop]);
	path->via = pool_add(pool, wanted->via);
	path->route_len = wanted->route_len;
	path->turn = wanted->turn;
}

uint32_t path_table_capacity(const struct request *request)
{
	struct pool pool = {};

	for (size_t i = 0; i < request->path_count; i++)
		store_names(&pool, &request->paths[i], &(struct fp_path){});
	return MAX(request->path_count, pool.used / sizeof(struct fp_names) + 1);
}

/* Essential paths have lane 0, and the others one per period. Returns -1 if lanes run out. */
static int lane_of(struct fp_lane *lanes, const struct path_request *path, bool quiet)
{
	bool slowed = quiet && path->quiet_period;
	uint32_t period = slowed ? path->quiet_period : path->period;

	for (int i = path->essential && !slowed ? 0 : 1; i < FP_MAX_LANES; i++)
		if (!lanes[i].planned_period || lanes[i].planned_period == period) {
			lanes[i].planned_period = lanes[i].period = period;
			return i;
		}
	return -1;
}

int path_table_check(const struct request *request, uint32_t path_capacity)
{
	struct fp_lane lanes[FP_MAX_LANES] = {};
	uint32_t needed = path_table_capacity(request);

	if (needed > FP_MAX_PATHS)
		return fail_input("the plan needs room for %u paths; the limit is %d on one node",
				  needed, FP_MAX_PATHS);
	if (needed > path_capacity)
		return fail_input("the plan needs room for %u paths, and --max-paths is %u", needed,
				  path_capacity);
	for (size_t i = 0; i < request->path_count; i++)
		if (lane_of(lanes, &request->paths[i], false) < 0)
			return fail_input("the plan has more than %d different periods",
					  FP_MAX_LANES - 1);
	return 0;
}

/* FNV-1a. */
static uint64_t digest(uint64_t hash, const void *data, size_t len)
{
	for (size_t i = 0; i < len; i++)
		hash = (hash ^ ((const uint8_t *)data)[i]) * 0x100000001b3ULL;
	return hash;
}

/* A path keeps its identity while its headers and its planned route stay the same. */
static uint64_t identity_of(const uint8_t *header, size_t header_len, const char *const *route,
			    size_t route_len)
{
	uint64_t hash = digest(0xcbf29ce484222325ULL, header, header_len);

	for (size_t hop = 0; hop < route_len; hop++) {
		const char *name = route[hop] ? route[hop] : "";

		hash = digest(hash, name, strlen(name) + 1);
	}
	return hash;
}

struct tenant {
	uint64_t identity;
	uint32_t slot;
};

static int by_identity(const void *a, const void *b)
{
	return COMPARE(((const struct tenant *)a)->identity, ((const struct tenant *)b)->identity);
}

static size_t list_tenants(const struct instance *instance, struct tenant *tenants)
{
	size_t count = 0;

	for (uint32_t slot = 0; slot < instance->maps.path_capacity; slot++) {
		const struct fp_path *path = &instance->maps.paths[slot];
		const char *route[FP_MAX_ROUTE] = {};

		if (!path->id)
			continue;
		for (size_t hop = 0; hop < path->route_len; hop++)
			route[hop] = instance_name(instance, path->route[hop]);
		tenants[count++] =
			(struct tenant){ identity_of(path->header, path->header_len, route,
						     path->learnable ? 1 : path->route_len),
					 slot };
	}
	qsort(tenants, count, sizeof(*tenants), by_identity);
	return count;
}

/* Gives each path that stays its old slot, and vacates the rest. */
static void keep_slots(struct instance *instance, const struct request *request, uint32_t *slots)
{
	AUTO_FREE struct tenant *tenants = xcalloc(instance->maps.path_capacity, sizeof(*tenants));
	AUTO_FREE bool *kept = xcalloc(instance->maps.path_capacity, sizeof(*kept));
	size_t count = list_tenants(instance, tenants);

	for (size_t i = 0; i < request->path_count; i++) {
		const struct path_request *path = &request->paths[i];
		struct tenant key = { identity_of(path->header, path->header_len, path->route,
						  path->learnable ? 1 : path->route_len) };
		const struct tenant *old = bsearch(&key, tenants, count, sizeof(key), by_identity);

		slots[i] = old && !kept[old->slot] ? old->slot : NO_SLOT;
		if (old)
			kept[old->slot] = true;
	}
	for (size_t i = 0; i < count; i++)
		if (!kept[tenants[i].slot])
			instance->maps.paths[tenants[i].slot].id = 0;
}

static void fill_slots(struct fp_maps *maps, size_t count, uint32_t *slots)
{
	uint32_t generation = maps->config->next_generation++ % (UINT32_MAX / FP_MAX_PATHS) + 1;
	uint32_t slot = 0;

	for (size_t i = 0; i < count; i++) {
		if (slots[i] != NO_SLOT)
			continue;
		while (maps->paths[slot].id)
			slot++;
		memset(&maps->states[slot], 0, sizeof(maps->states[slot]));
		memset(&maps->history[slot], 0, sizeof(maps->history[slot]));
		if (slot < fp_entries(maps, traces))
			memset(&maps->traces[slot], 0, sizeof(maps->traces[slot]));
		maps->paths[slot].id = generation * FP_MAX_PATHS + slot;
		slots[i] = slot;
	}
}

static uint32_t lanes_load(const struct fp_lane *lanes)
{
	uint32_t load = 0;

	for (size_t i = 0; i < FP_MAX_LANES; i++)
		if (lanes[i].count)
			load += DIV_ROUND_UP(lanes[i].count, lanes[i].period);
	return load;
}

static uint32_t budget_of(const struct settings *settings)
{
	uint64_t usual = BUDGET_PER_MS * settings->interval_ns / FP_NS_PER_MS;

	return MIN(settings->budget ? settings->budget : usual, FP_MAX_BURST);
}

/* Leaf paths may be quiet only if the paths that stand in for them need not wait for their turn. */
static bool leaves_may_be_quiet(const struct request *request)
{
	struct fp_lane lanes[FP_MAX_LANES] = {};

	for (size_t i = 0; i < request->path_count; i++) {
		int lane = lane_of(lanes, &request->paths[i], true);

		if (lane < 0)
			return false;
		lanes[lane].count++;
	}
	return lanes_load(lanes) <= budget_of(&request->settings);
}

/* Stretches every period but the essential paths' by the least factor that fits the budget. */
static uint32_t lanes_fit(struct fp_lane *lanes, const struct settings *settings)
{
	uint32_t least = lanes[0].count, stretch = 1, budget;

	for (size_t i = 1; i < FP_MAX_LANES; i++)
		least += lanes[i].count > 0;
	budget = MAX(budget_of(settings), least);
	do {
		for (size_t i = 0; i < FP_MAX_LANES; i++)
			lanes[i].period = lanes[i].planned_period * (i ? stretch : 1);
		stretch++;
	} while (lanes_load(lanes) > budget);
	return budget;
}

static void write_schedule(struct fp_maps *maps, const struct request *request,
			   const uint32_t *slots, struct fp_lane *lanes)
{
	uint32_t position = 0;

	for (uint16_t lane = 0; lane < FP_MAX_LANES; lane++) {
		lanes[lane].first = position;
		for (size_t i = 0; i < request->path_count; i++)
			if (maps->paths[slots[i]].lane == lane)
				maps->schedule[position++].slot = slots[i];
		lanes[lane].count = position - lanes[lane].first;
	}
	maps->config->budget = lanes_fit(lanes, &request->settings);
	memcpy(maps->config->lanes, lanes, sizeof(maps->config->lanes));
}

static uint16_t source_port_of(const struct path_request *path)
{
	struct fp_udp udp = {};

	if (path->header_len >= sizeof(udp))
		memcpy(&udp, path->header + path->header_len - sizeof(udp), sizeof(udp));
	return be16toh(udp.src);
}

void path_table_write(struct instance *instance, const struct request *request,
		      const int *port_index)
{
	AUTO_FREE uint32_t *slots = xcalloc(request->path_count, sizeof(*slots));
	struct pool pool = { .text = (char *)instance->maps.names };
	struct fp_lane lanes[FP_MAX_LANES] = {};
	bool quiet = leaves_may_be_quiet(request);
	const struct fp_path *leaf = NULL;

	keep_slots(instance, request, slots);
	fill_slots(&instance->maps, request->path_count, slots);
	for (size_t i = 0; i < request->path_count; i++) {
		const struct path_request *wanted = &request->paths[i];
		struct fp_path *path = &instance->maps.paths[slots[i]];

		path->port = port_index[wanted->port];
		path->lane = lane_of(lanes, wanted, quiet);
		if (wanted->essential && !wanted->turn)
			leaf = path;
		path->leaf_id = leaf && leaf != path && leaf->port == path->port ? leaf->id : 0;
		path->header_len = wanted->header_len;
		path->inner_offset = wanted->inner_offset;
		path->checksum = wanted->checksum;
		path->learnable = wanted->learnable;
		path->traced = wanted->traced && !request->settings.untraced;
		path->on_link = wanted->on_link;
		memcpy(path->peer_mac, wanted->peer_mac, FP_MAC_LEN);
		path->source_port = source_port_of(wanted);
		path->varies = wanted->varies;
		path->followups = wanted->followups;
		path->tlv_len = wanted->tlv_len;
		path->tlv = wanted->tlv;
		memcpy(path->header, wanted->header, sizeof(path->header));
		store_names(&pool, wanted, path);
	}
	write_schedule(&instance->maps, request, slots, lanes);
	far_leaf_table_write(&instance->maps, request, slots);
}

int path_table_rename(struct instance *instance, struct path_request *by_slot)
{
	struct request request = { .paths = by_slot, .path_count = instance->maps.path_capacity };
	struct pool pool = { .text = (char *)instance->maps.names };

	if (path_table_capacity(&request) > instance->maps.path_capacity)
		return fail_system(
			-ENOSPC,
			"the routes need more room than this instance has; attach again with --max-paths %u",
			path_table_capacity(&request));
	if (instance_make_writable(instance, MAP_names) ||
	    instance_make_writable(instance, MAP_paths))
		return -EIO;
	for (uint32_t slot = 0; slot < instance->maps.path_capacity; slot++)
		if (instance->maps.paths[slot].id)
			store_names(&pool, &by_slot[slot], &instance->maps.paths[slot]);
	return 0;
}
