// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Stores the optional fields of paths. Most paths have had no trouble, and take little room. */
#include <string.h>

#include "user/analysis/fleet/fleet.h"

static bool is_zero(const void *data, size_t size)
{
	static const struct path_trouble nothing;

	return !memcmp(data, &nothing, size);
}

/* Episodes without loss only show queues, so they may use no more than half of the room. */
static void add_episodes(struct fleet *fleet, const struct snapshot_path *path,
			 struct path_detail *detail)
{
	size_t count = MIN(path->episode_count, PATH_MAX_EPISODES);

	if (fleet->episodes.count + count > FLEET_MAX_EPISODES / (path->counts.lost ? 1 : 2))
		return;
	detail->first_episode = count ? fleet->episodes.count : 0;
	detail->episode_count = count;
	for (size_t i = 0; i < count; i++)
		vec_push(&fleet->episodes, path->episodes[i]);
}

/* An earlier entry that is on no route has no times, so it stands for no moment in particular. */
static void note_time_covered(const struct fleet *fleet, const struct snapshot_path *path,
			      struct path_trouble *trouble)
{
	const struct reporter *reporter = &fleet->reporters.items[fleet->reporters.count - 1];
	bool has_route = trace_has_route(&path->trace);

	if (has_route && path->trace.since_ms + reporter->window_ms > reporter->time_ms)
		trouble->from_ms = path->trace.since_ms;
	if (path->earlier)
		trouble->until_ms = MAX(has_route ? path->trace.confirmed_ms : 0, 1);
}

static uint32_t add_trouble(struct fleet *fleet, const struct snapshot_path *path)
{
	struct path_trouble trouble = { .counts = path->counts, .since_ms = path->since_ms };

	note_time_covered(fleet, path, &trouble);
	trouble.counts.sent = trouble.counts.lost = 0;
	if (path->counts.lost && path->episode_count)
		trouble.rtt_samples = path->rtt.samples;
	if (path->counts.sent <= UINT32_MAX)
		trouble.counts.large_sent = trouble.counts.variants = trouble.counts.delayed = 0;
	if (path->recent_loss_count &&
	    fleet->loss_events.count + path->recent_loss_count <= FLEET_MAX_EPISODES) {
		trouble.first_event = fleet->loss_events.count;
		trouble.event_count = path->recent_loss_count;
	}
	for (size_t i = 0; i < trouble.event_count; i++)
		vec_push(&fleet->loss_events, path->recent_losses[i]);
	if (is_zero(&trouble, sizeof(trouble)))
		return 0;
	vec_push(&fleet->troubles, trouble);
	return fleet->troubles.count - 1;
}

uint32_t fleet_add_detail(struct fleet *fleet, const struct snapshot_path *path)
{
	struct path_detail detail = {
		.trouble = add_trouble(fleet, path),
		.large_sent = MIN(path->counts.large_sent, UINT32_MAX),
		.variants = MIN(path->counts.variants, UINT32_MAX),
		.delayed = MIN(path->counts.delayed, UINT32_MAX),
		.hops = path->hops,
		.least_hops = path->least_hops,
	};

	if (path->rtt.samples >= MIN_RTT_SAMPLES) {
		detail.rtt_floor_ns = MIN(path->rtt.floor_ns, UINT32_MAX);
		detail.rtt_p50_ns = MIN(path->rtt.p50_ns, UINT32_MAX);
		detail.rtt_p99_ns = MIN(path->rtt.p99_ns, UINT32_MAX);
	}
	add_episodes(fleet, path, &detail);
	if (is_zero(&detail, sizeof(detail)))
		return 0;
	vec_push(&fleet->details, detail);
	return fleet->details.count - 1;
}

static uint64_t share_of(uint64_t count, uint64_t part, uint64_t whole)
{
	return whole ? (uint64_t)((double)count * (double)part / (double)whole + 0.5) : 0;
}

uint32_t fleet_add_leg_detail(struct fleet *fleet, const struct snapshot_path *path,
			      const struct fleet_path *leg)
{
	const struct probe_counts *counts = &path->counts;
	struct snapshot_path share = {
		.counts = { .large_sent = share_of(counts->large_sent, leg->sent, counts->sent),
			    .large_lost = share_of(counts->large_lost, leg->lost, counts->lost) },
		.since_ms = path->since_ms,
		.trace = path->trace,
		.earlier = path->earlier,
	};

	return fleet_add_detail(fleet, &share);
}

struct probe_counts path_counts(const struct fleet *fleet, uint32_t path)
{
	const struct path_detail *detail = path_detail(fleet, path);
	struct probe_counts counts = path_trouble(fleet, path)->counts;

	counts.sent = fleet->paths.items[path].sent;
	counts.lost = fleet->paths.items[path].lost;
	counts.large_sent = MAX(counts.large_sent, detail->large_sent);
	counts.variants = MAX(counts.variants, detail->variants);
	counts.delayed = MAX(counts.delayed, detail->delayed);
	return counts;
}
