// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/path.h"

#include <math.h>
#include <string.h>

#include "user/lib/ip_header.h"

/* The least of fewer RTTs may be one that waited for a CPU. */
#define RTTS_PER_MINIMUM 16
#define MIN_DOWN_RUN 3

/* One path's maps. */
struct source {
	const struct fp_maps *maps;
	const struct fp_path *path;
	const struct fp_path_state *state;
	const struct fp_history *history;
	const struct span *span;
	uint64_t period_ns; /* between its scheduled probes */
};

/* A point in a histogram bin, from 0 for its start to 1 for its end. */
static uint64_t rtt_in_bin_ns(int bin, double point)
{
	return (uint64_t)ldexp(1 + (bin % 4 + point) / 4, FP_RTT_FIRST_OCTAVE + bin / 4);
}

static struct probe_counts counts_of(const struct fp_bucket *bucket)
{
#define X(name, meaning) .name = bucket->name,
	struct probe_counts counts = { PROBE_COUNTS(X) };
#undef X

	/* Layout 1 counted no events. There each loss outside an outage stands for one. */
	if (!bucket->counts_events && counts.lost)
		counts.loss_events =
			counts.lost - MIN(counts.lost, counts.outage_lost) + counts.outages;
	return counts;
}

static struct path_totals totals_of(const struct fp_path_state *state)
{
#define X(name, meaning) .name = state->name,
	return (struct path_totals){ .counts = { PROBE_COUNTS(X) }, .excused = state->excused };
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
	uint32_t pooled; /* RTTs in the last run so far; 0 if it has enough */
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

/* Keeps the buckets that stand out, once the RTT floor is known. */
static void keep_episodes(const struct episode *episodes, size_t count, struct arena *arena,
			  struct snapshot_path *path)
{
	struct episode kept[FP_BUCKETS];

	for (size_t i = 0; i < count && 2 * path->counts.lost < path->counts.sent; i++)
		if (episodes[i].lost || rtt_shows_queue(episodes[i].rtt_max_ns, path->rtt.floor_ns))
			kept[path->episode_count++] = episodes[i];
	if (path->episode_count)
		path->episodes = memcpy(arena_alloc(arena, path->episode_count * sizeof(*kept)),
					kept, path->episode_count * sizeof(*kept));
}

/* Takes out as many losses as the path had probes while its port's receive ring was overrun. */
static void excuse_overruns(const struct source *source, uint64_t from_ns,
			    struct probe_counts *counts)
{
	const struct fp_trouble_log *log = &source->maps->receivers[source->path->port].overruns;
	uint64_t overrun_ns, owed, lost = counts->lost;

	if (!lost)
		return;
	overrun_ns = trouble_within_ns(log, from_ns, from_ns + source->span->width_ns - 1);
	owed = overrun_ns ? overrun_ns / source->period_ns + 2 : 0;
	counts_excuse(counts, &owed);
	counts->host_lost = lost - counts->lost;
	counts->large_sent -= counts->large_sent * counts->host_lost / counts->sent;
	counts->sent -= counts->host_lost;
}

/*
 * Probes that overtake the end of a backlog leave the same gap as an overrun. If more came back
 * late than there were losses left to excuse, those that were taken for dropped are among them.
 */
static void restore_late_probes(struct probe_counts *counts, uint64_t unmatched)
{
	uint64_t late = MIN(unmatched, counts->host_lost);

	counts->host_lost -= late;
	counts->sent += late;
}

/* What the walk through a path's buckets gathers besides its counts. It runs backwards in time. */
struct walk {
	struct minima minima;
	struct episode episodes[FP_BUCKETS];
	size_t bucket_count;
	uint64_t last_run; /* the window ends with this many probes lost, or without carrier */
	bool run_began;	   /* the walk has passed the start of that run */
	bool dead_after;   /* so were all the probes of the bucket after the window */
	bool ends_detoured;
};

static bool is_all_dead(const struct probe_counts *counts)
{
	return counts->lost == counts->sent && counts->lost + counts->no_carrier > 0;
}

static void walk_add(struct walk *walk, const struct fp_bucket *bucket,
		     const struct probe_counts *counts, uint64_t time_ms, uint64_t len_ms)
{
	uint64_t dead = counts->lost + counts->no_carrier;

	if (!walk->run_began) {
		walk->run_began = !is_all_dead(counts);
		walk->last_run += walk->run_began ? MIN(dead, (uint64_t)bucket->last_run) : dead;
		walk->ends_detoured = bucket->ends_detoured;
	}
	walk->episodes[walk->bucket_count++] = (struct episode){
		.time_ms = time_ms,
		.len_ms = len_ms,
		.lost = counts->lost,
		.rtt_max_ns = bucket->rtt_count ? rtt_in_bin_ns(bucket->rtt_max_bin, 1) : 0,
	};
	minima_add(&walk->minima, bucket);
}

/* Goes from the present backwards, since a loss is excused later than it was counted. */
static void sum_buckets(const struct source *source, uint64_t owed, struct walk *walk,
			struct snapshot_path *path)
{
	const struct span *span = source->span;
	const struct fp_bucket *buckets =
		span->width_ns == FP_FINE_NS ? source->history->fine : source->history->coarse;

	for (uint64_t epoch = span->now_ns / span->width_ns + 1;
	     epoch-- > span->from_ns / span->width_ns && walk->bucket_count < FP_BUCKETS;) {
		uint64_t time_ms = span_wall_ms(span, epoch * span->width_ns);
		struct fp_bucket bucket = buckets[epoch % FP_BUCKETS];
		struct probe_counts counts;

		if (bucket.epoch != epoch)
			continue;
		counts = counts_of(&bucket);
		owed += bucket.excused;
		/*
		 * Overruns go first: the late probes were sent before the ones that were dropped.
		 */
		excuse_overruns(source, epoch * span->width_ns, &counts);
		counts_excuse(&counts, &owed);
		if (epoch > span->to_ns / span->width_ns) {
			walk->dead_after = is_all_dead(&counts);
			continue;
		}
		counts_add(&path->counts, &counts);
		add_rtt(&path->rtt, &bucket);
		walk_add(walk, &bucket, &counts, time_ms, span->width_ns / FP_NS_PER_MS);
		if (counts.outages)
			path->since_ms = time_ms;
	}
	restore_late_probes(&path->counts, owed);
	/* An outage or an event in our first bucket may have begun in the one before. */
	path->counts.loss_events = MAX(path->counts.loss_events, 1);
	if (source->path->varies)
		path->counts.variants = path->counts.sent / FP_VARIANT_PROBES;
	counts_make_consistent(&path->counts);
	path->rtt.floor_ns = minima_median(&walk->minima);
}

/* The losses left in the bucket that holds `time_ms`, after those that were excused. */
static uint64_t losses_left_at(const struct walk *walk, uint64_t time_ms)
{
	for (size_t i = 0; i < walk->bucket_count; i++)
		if (time_ms - walk->episodes[i].time_ms < walk->episodes[i].len_ms)
			return walk->episodes[i].lost;
	return 0;
}

static void take_recent_losses(const struct source *source, const struct walk *walk,
			       struct arena *arena, struct snapshot_path *path)
{
	const struct fp_path_state *state = source->state;
	size_t most = MIN(path->counts.loss_events, FP_RECENT_LOSSES);

	if (!most)
		return;
	path->recent_losses = arena_alloc(arena, most * sizeof(*path->recent_losses));
	for (size_t age = 1; age <= FP_RECENT_LOSSES && path->recent_loss_count < most; age++) {
		struct fp_loss_event event =
			state->recent_losses[(state->recent_loss_count - age) % FP_RECENT_LOSSES];
		uint64_t time_ms = span_wall_ms(source->span, event.sent_ms * FP_NS_PER_MS);

		if (event.lost && losses_left_at(walk, time_ms))
			path->recent_losses[path->recent_loss_count++] = (struct loss_event){
				.time_ms = time_ms,
				.lost = MIN(event.lost, path->counts.lost),
				.delayed = event.delayed,
			};
	}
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

/* The kernel says "down" early, for `tail`. A report waits for the probes to time out. */
static bool is_down_now(const struct fp_path_state *state)
{
	return state->health == FP_HEALTH_DOWN &&
	       (state->lost_run >= state->outage_run || state->dark_run);
}

static void take_present_state(const struct source *source, struct snapshot_path *path)
{
	const struct fp_path_state *state = source->state;

	if (is_down_now(state)) {
		path->state = PATH_DOWN;
		if (path->counts.outages <= 1)
			path->since_ms = span_wall_ms(source->span, state->changed_ns);
		return;
	}
	path->state = state->health == FP_HEALTH_LOSSY ? PATH_LOSSY : PATH_UP;
	if (path->state == PATH_LOSSY && state->spell.start_ns)
		path->since_ms = span_wall_ms(source->span, state->spell.start_ns);
}

/* A past window ends with the path down if it ends in a silence that lasted for a timeout. */
static void take_past_state(const struct source *source, const struct walk *walk,
			    struct snapshot_path *path)
{
	const struct fp_config *config = source->maps->config;
	uint64_t timeout_probes = config->timeout_ticks * config->interval_ns / source->period_ns;

	if (walk->last_run < MIN_DOWN_RUN ||
	    !(path->counts.outage_lost || path->counts.no_carrier) ||
	    (walk->last_run < timeout_probes && !walk->dead_after))
		return;
	path->state = PATH_DOWN;
	if (path->counts.outages <= 1 && is_down_now(source->state) &&
	    source->state->changed_ns <= source->span->to_ns)
		path->since_ms = span_wall_ms(source->span, source->state->changed_ns);
}

/* Where probes keep coming back after the timeout: how many are counted as lost and still due. */
static uint32_t overdue_probes(const struct fp_path_state *state)
{
	int32_t overdue = (int32_t)(state->settle_seq - state->heard_seq);

	if (!state->answered || state->health == FP_HEALTH_DOWN || overdue <= 0 ||
	    state->lost_run <= (uint32_t)overdue + state->outage_run)
		return 0;
	return overdue - 1;
}

/* Whether the path's latest losses may be probes that still wait in a stalled receive queue. */
static bool awaits_queue(const struct source *source)
{
	const struct fp_path_state *state = source->state;
	const struct fp_maps *maps = source->maps;
	uint16_t port = source->path->port;

	return state->lost_run && state->health != FP_HEALTH_DOWN && state->queue &&
	       !fp_path_is_spread(state, state->heard_seq) &&
	       fp_queue_may_be_stalled(
		       &maps->receivers[port].queues[(state->queue - 1) % FP_RX_QUEUES],
		       &maps->pacer->ports[port], maps->config->timeout_ticks,
		       source->span->now_ns);
}

static void take_counts(const struct source *source, struct arena *arena,
			struct snapshot_path *path)
{
	const struct fp_config *config = source->maps->config;
	const struct fp_path_state *state = source->state;
	bool undecided = awaits_queue(source);
	uint32_t overdue = undecided ? state->lost_run : overdue_probes(state);
	struct walk walk = {};

	sum_buckets(source, (uint64_t)state->to_file.excused + overdue, &walk, path);
	keep_episodes(walk.episodes, walk.bucket_count, arena, path);
	take_recent_losses(source, &walk, arena, path);
	if (overdue && !undecided && source->span->current)
		path->rtt.floor_ns = config->timeout_ticks * config->interval_ns;
	path->least_hops = state->least_hops;
	path->hops = walk.ends_detoured ? state->detour_hops : state->least_hops;

	if (!state->answered)
		path->state = is_down_now(state) ? PATH_NEVER_ANSWERED : PATH_UNSTATED;
	else if (!source->span->current)
		take_past_state(source, &walk, path);
	else if (!undecided)
		take_present_state(source, path);
}

void path_collect(const struct instance *instance, uint32_t slot, const struct span *span,
		  struct snapshot *snapshot)
{
	const struct fp_maps *maps = &instance->maps;
	const struct fp_path_state *state = &maps->states[slot];
	const struct fp_path *stored = &maps->paths[slot];
	struct source source = {
		.maps = maps,
		.path = stored,
		.state = state,
		.history = &maps->history[slot],
		.span = span,
		.period_ns = MAX(
			maps->config->lanes[stored->lane].period * maps->config->interval_ns, 1),
	};
	struct snapshot_path *path = vec_push(&snapshot->paths, { .route_len = stored->route_len });
	struct header_summary header = header_summarise(stored->header);
	struct arena *arena = &snapshot->arena;

	path->route = arena_alloc(arena, path->route_len * sizeof(*path->route));
	for (size_t hop = 0; hop < path->route_len; hop++)
		path->route[hop] = arena_strdup(arena, instance_name(instance, stored->route[hop]));
	path->destination = arena_strdup(arena, format_address(&header.destination).text);
	path->has_dscp = true;
	path->dscp = header.dscp;
	take_counts(&source, arena, path);
	path->rtt.p50_ns = rtt_quantile_ns(state, 0.5);
	path->rtt.p99_ns = rtt_quantile_ns(state, 0.99);
	path->slot = slot;
	path->totals = totals_of(state);
	path->via = arena_strdup(arena, instance_name(instance, stored->via));
	path->turn = stored->turn;
	path->directed = state->directed;
}
