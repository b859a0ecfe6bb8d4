// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* From an instance's time buckets to a snapshot. */
#include <math.h>
#include <string.h>

#include "user/collect/coverage.h"
#include "user/collect/incast.h"
#include "user/collect/nic.h"
#include "user/collect/snapshot.h"
#include "user/lib/ip_header.h"

/* A megabyte of queue at 400G, and more than an idle path varies by. */
#define QUEUEING_NS (20 * FP_NS_PER_US)

/* The least of fewer RTTs may be one that waited for a CPU. */
#define RTTS_PER_MINIMUM 16

/* A whole number of buckets, on the instance's clock. */
struct span {
	uint64_t from_ns;
	uint64_t to_ns;
	uint64_t now_ns;
	uint64_t width_ns;
	uint64_t wall_offset_ns;
	bool current;
};

static uint64_t from_wall(uint64_t wall_ms, uint64_t offset_ns)
{
	return wall_ms * FP_NS_PER_MS - MIN(wall_ms * FP_NS_PER_MS, offset_ns);
}

static uint64_t to_wall(const struct span *span, uint64_t time_ns)
{
	return (time_ns + span->wall_offset_ns) / FP_NS_PER_MS;
}

static uint64_t oldest_kept(uint64_t now_ns, uint64_t width_ns)
{
	uint64_t epoch = now_ns / width_ns;

	return (epoch - MIN(epoch, FP_BUCKETS - 1)) * width_ns;
}

static int choose_span(const struct instance *instance, const struct period *period,
		       struct span *span)
{
	uint64_t window_ns = period->window_ns ? period->window_ns : DEFAULT_WINDOW_NS;
	uint64_t now_ns = instance_now_ns(instance), offset_ns = instance_wall_offset_ns(instance);
	uint64_t to_ns =
		period->until_ms ? MIN(from_wall(period->until_ms, offset_ns), now_ns) : now_ns;
	uint64_t from_ns = period->since_ms ? from_wall(period->since_ms, offset_ns) :
					      to_ns - MIN(to_ns, window_ns);
	uint64_t attached_ns = instance->maps.config->attached_ns, width_ns, earliest_ns;

	if (period->since_ms && period->window_ns && !period->until_ms)
		to_ns = MIN(from_ns + window_ns, now_ns);
	width_ns = MAX(from_ns, attached_ns) >= oldest_kept(now_ns, FP_FINE_NS) ? FP_FINE_NS :
										  FP_COARSE_NS;
	earliest_ns = MAX(oldest_kept(now_ns, FP_COARSE_NS), attached_ns);
	*span = (struct span){ .now_ns = now_ns,
			       .width_ns = width_ns,
			       .wall_offset_ns = offset_ns,
			       .current = to_ns == now_ns };
	if (to_ns < earliest_ns || from_ns > to_ns)
		return fail_input("the maps hold nothing of that time: they cover %s to now",
				  format_time(to_wall(span, earliest_ns)).text);

	/* A window of two buckets or more is rounded inward, so that what is over stays out of it.
	 */
	if (!period->since_ms && from_ns > attached_ns && to_ns - from_ns >= 2 * width_ns)
		from_ns += width_ns - 1;
	span->from_ns = MAX(from_ns - from_ns % width_ns, earliest_ns);
	span->to_ns = MIN(to_ns - to_ns % width_ns + width_ns - 1, now_ns);
	return 0;
}

/* A point in a histogram bin, from 0 for its start to 1 for its end. */
static uint64_t rtt_in_bin_ns(int bin, double point)
{
	return (uint64_t)ldexp(1 + (bin % 4 + point) / 4, FP_RTT_FIRST_OCTAVE + bin / 4);
}

static struct probe_counts counts_of(const struct fp_bucket *bucket)
{
#define X(name, meaning) .name = bucket->name,
	return (struct probe_counts){ REQUIRED_PROBE_COUNTS(X) OPTIONAL_PROBE_COUNTS(X) };
#undef X
}

static struct path_totals totals_of(const struct fp_path_state *state)
{
#define X(name, meaning) .name = state->name,
	return (struct path_totals){ { REQUIRED_PROBE_COUNTS(X) OPTIONAL_PROBE_COUNTS(X) },
				     state->excused };
#undef X
}

static void add_rtt(struct path_rtt *rtt, const struct fp_bucket *bucket)
{
	if (bucket->rtt_count)
		rtt->nic_clock = !bucket->rtt_software && (rtt->nic_clock || !rtt->samples);
	rtt->samples += bucket->rtt_count;
	if (bucket->rtt_count)
		rtt->max_ns = MAX(rtt->max_ns, rtt_in_bin_ns(bucket->rtt_max_bin, 1));
}

/* The least RTT of each run of buckets that has enough of them. */
struct minima {
	uint32_t values[FP_BUCKETS];
	size_t count;
	uint32_t pooled; /* RTTs in the last so far, if it lacks some */
};

static void minima_add(struct minima *minima, const struct fp_bucket *bucket)
{
	if (!bucket->rtt_count || (!minima->pooled && minima->count == FP_BUCKETS))
		return;
	if (!minima->pooled)
		minima->values[minima->count++] = bucket->rtt_min_ns;
	minima->values[minima->count - 1] =
		MIN(minima->values[minima->count - 1], bucket->rtt_min_ns);
	minima->pooled += bucket->rtt_count;
	if (minima->pooled >= RTTS_PER_MINIMUM)
		minima->pooled = 0;
}

static uint32_t minima_median(struct minima *minima)
{
	size_t count = minima->count - (minima->pooled && minima->count > 1);

	qsort(minima->values, count, sizeof(*minima->values), compare_u32);
	return count ? minima->values[(count - 1) / 2] : 0;
}

/* Keeps those that stand out, now that the floor is known. */
static void keep_episodes(struct episode *episodes, size_t count, struct arena *arena,
			  struct snapshot_path *path)
{
	for (size_t i = 0; i < count && 2 * path->counts.lost < path->counts.sent; i++)
		if (episodes[i].lost ||
		    episodes[i].rtt_max_ns > 2 * path->rtt.floor_ns + QUEUEING_NS)
			episodes[path->episode_count++] = episodes[i];
	if (path->episode_count)
		path->episodes = memcpy(arena_alloc(arena, path->episode_count * sizeof(*episodes)),
					episodes, path->episode_count * sizeof(*episodes));
}

/* From the present backwards, since a loss is excused later than it was counted. */
static void sum_buckets(const struct fp_history *history, const struct span *span, uint64_t owed,
			struct arena *arena, struct snapshot_path *path)
{
	const struct fp_bucket *buckets =
		span->width_ns == FP_FINE_NS ? history->fine : history->coarse;
	struct minima minima = {};
	struct episode episodes[FP_BUCKETS];
	size_t count = 0;

	for (uint64_t epoch = span->now_ns / span->width_ns + 1;
	     epoch-- > span->from_ns / span->width_ns;) {
		struct fp_bucket bucket = buckets[epoch % FP_BUCKETS];
		struct probe_counts counts = counts_of(&bucket);

		if (bucket.epoch != epoch)
			continue;
		owed += bucket.excused;
		counts_excuse(&counts, &owed);
		if (epoch > span->to_ns / span->width_ns)
			continue;
		counts_add(&path->counts, &counts);
		add_rtt(&path->rtt, &bucket);
		if (count < FP_BUCKETS)
			episodes[count++] = (struct episode){
				to_wall(span, epoch * span->width_ns),
				span->width_ns / FP_NS_PER_MS, counts.lost,
				bucket.rtt_count ? rtt_in_bin_ns(bucket.rtt_max_bin, 1) : 0
			};
		if (counts.outages)
			path->since_ms = to_wall(span, epoch * span->width_ns);
		minima_add(&minima, &bucket);
	}
	/* An outage recognised in our first bucket may have begun in the one before. */
	counts_make_consistent(&path->counts);
	path->rtt.floor_ns = minima_median(&minima);
	keep_episodes(episodes, count, arena, path);
}

static uint64_t rtt_quantile_ns(const struct fp_path_state *state, double quantile)
{
	uint64_t total = 0, below = 0;

	for (int bin = 0; bin < FP_RTT_BINS; bin++)
		total += state->rtt_bins[bin];
	for (int bin = 0; total && bin < FP_RTT_BINS; bin++) {
		below += state->rtt_bins[bin];
		if ((double)below >= quantile * (double)total)
			return rtt_in_bin_ns(bin, 0.5);
	}
	return 0;
}

static void take_state(const struct fp_path_state *state, const struct span *span,
		       struct snapshot_path *path)
{
	/* The kernel says "down" early, for `tail`. A report waits for the probes to time out. */
	bool down = state->health == FP_HEALTH_DOWN &&
		    (state->lost_run >= state->outage_run || state->dark_run);

	if (!state->answered) {
		path->state = down ? PATH_NEVER_ANSWERED : PATH_UNSTATED;
	} else if (span->current && down) {
		path->state = PATH_DOWN;
		if (path->counts.outages <= 1)
			path->since_ms = to_wall(span, state->changed_ns);
	} else if (span->current) {
		path->state = state->health == FP_HEALTH_LOSSY ? PATH_LOSSY : PATH_UP;
		if (path->state == PATH_LOSSY && state->spell.start_ns)
			path->since_ms = to_wall(span, state->spell.start_ns);
	}
}

/* Where probes keep coming back, but after the timeout: those that are counted lost and still due.
 */
static uint32_t overdue_probes(const struct fp_path_state *state)
{
	int32_t overdue = (int32_t)(state->settle_seq - state->heard_seq);

	if (!state->answered || state->health == FP_HEALTH_DOWN || overdue <= 0 ||
	    state->lost_run <= (uint32_t)overdue + state->outage_run)
		return 0;
	return overdue - 1;
}

static void collect_path(const struct instance *instance, uint32_t slot, const struct span *span,
			 struct snapshot *snapshot)
{
	const struct fp_path_state *state = &instance->maps.states[slot];
	const struct fp_path *stored = &instance->maps.paths[slot];
	struct snapshot_path *path = vec_push(&snapshot->paths, { .route_len = stored->route_len });
	struct header_summary header = header_summarise(stored->header);
	const struct fp_config *config = instance->maps.config;
	uint32_t overdue = overdue_probes(state);

	path->route = arena_alloc(&snapshot->arena, path->route_len * sizeof(*path->route));
	for (size_t hop = 0; hop < path->route_len; hop++)
		path->route[hop] =
			arena_strdup(&snapshot->arena, instance_name(instance, stored->route[hop]));
	path->destination =
		arena_strdup(&snapshot->arena, format_address(&header.destination).text);
	path->has_dscp = true;
	path->dscp = header.dscp;
	sum_buckets(&instance->maps.history[slot], span, (uint64_t)state->to_file.excused + overdue,
		    &snapshot->arena, path);
	if (overdue && span->current)
		path->rtt.floor_ns = config->timeout_ticks * config->interval_ns;
	path->rtt.p50_ns = rtt_quantile_ns(state, 0.5);
	path->rtt.p99_ns = rtt_quantile_ns(state, 0.99);
	take_state(state, span, path);
	path->slot = slot;
	path->totals = totals_of(state);
	path->via = arena_strdup(&snapshot->arena, instance_name(instance, stored->via));
	path->turn = stored->turn;
	path->directed = state->directed;
}

int snapshot_collect(const struct instance *instance, const struct period *period,
		     struct snapshot *snapshot)
{
	bool bounded = period->window_ns || period->since_ms || period->until_ms;
	struct span span;
	int err = choose_span(instance, period, &span);

	if (err)
		return err;
	snapshot->node = arena_strdup(&snapshot->arena, instance->maps.config->node);
	snapshot->time_ms = to_wall(&span, span.to_ns);
	snapshot->window_ms = DIV_ROUND_UP(span.to_ns - span.from_ns, FP_NS_PER_MS);
	for (uint32_t slot = 0; slot < instance->maps.path_capacity; slot++)
		if (instance->maps.paths[slot].id)
			collect_path(instance, slot, &span, snapshot);
	incasts_collect(instance, bounded ? span.from_ns : 0, span.to_ns, &snapshot->arena,
			&snapshot->incasts);
	sampling_coverage_collect(instance, &snapshot->sampling);
	if (span.current)
		snapshot_diagnose(instance, snapshot);
	else
		snapshot_diagnose_past(instance, span.to_ns, snapshot);
	if (span.current && !instance->native)
		nics_collect(instance, span.to_ns - span.from_ns, &snapshot->arena,
			     &snapshot->nics);
	return 0;
}
