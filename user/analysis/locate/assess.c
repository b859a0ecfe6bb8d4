// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The likelihood takes lost probes for independent, but one overflowing queue loses many at once,
 * on every path through it. So a lossy part must have lost probes on several separate occasions.
 * A tail drop follows a full queue, so the probes next to it come back late; those next to a bit
 * error do not. Each kind of snapshot is read for as much of this as it can show.
 */
#include "user/analysis/locate/assess.h"

#include <math.h>

#define MIN_OCCASIONS 3
/* With this many occasions, loss in bursts is no longer passing. */
#define LASTING_OCCASIONS 6
/* Hosts' clocks differ, and paths meet one burst at different moments. */
#define SAME_BURST_MS 30
#define BURST_PROBES 3
/* A window of fewer time buckets says nothing about when probes were lost. */
#define MIN_BUCKETS 5
/* Shares of the loss events that were delayed, beyond those that chance would delay. */
#define CONGESTED_SHARE 0.6
#define DAMAGED_SHARE 0.3
/* With this chance that any event is delayed, the delays tell nothing. */
#define BLIND_CHANCE 0.5
/* Where nothing shows queues, bursts seldom add up to more than this. */
#define LOSS_BEYOND_BURSTS 0.004
/* So many losses would have met some queue, if queues caused them. */
#define MIN_LOST_WITHOUT_QUEUES 8
/* The probes of a slower path come too far apart to meet the queue that dropped one of them. */
#define CLOSE_PROBES_MS 3
/* The follow-up probes that are sent within one loss event, at the default interval. */
#define FOLLOWUPS_PER_EVENT 160
#define QUEUEING_SAMPLE 10000

struct interval {
	uint64_t from_ms, to_ms;
};

/* Sums over the part's paths, each by its share. */
struct pattern {
	double sent, lost, large_lost, corrupt, outage_lost;
	double counted_lost; /* by probers that count events */
	double events, delayed;
	double close_events, delayed_events, delayed_by_chance; /* on paths with close probes */
	double followup_sent, followup_lost, followup_events;
	double bucketed_lost;		/* in time buckets that are fine enough */
	double timed_lost;		/* in those of them that have RTTs */
	double sampled_lost;		/* times the share of probes that have an RTT */
	double queued_lost;		/* in those of them that show a queue */
	double queued_buckets, buckets; /* with and without loss */
	double known_lost;		/* on paths whose whole route is known */
	double window_ms;
	/* The rest is of the paths whose losses are most surely the part's. */
	VEC(struct interval) intervals;
	uint64_t most_occasions; /* on one path */
	double undated_occasions;
	bool old_losses; /* some fell before the last two time buckets */
};

static bool shows_queue(const struct path_detail *detail, const struct episode *episode)
{
	return detail->rtt_floor_ns && rtt_shows_queue(episode->rtt_max_ns, detail->rtt_floor_ns);
}

struct queueing queueing_of_fleet(const struct fleet *fleet)
{
	double queued_ms = 0, all_ms = 0, delayed = 0, sent = 0;

	for (size_t path = 0; path < fleet->paths.count;
	     path += fleet->paths.count / QUEUEING_SAMPLE | 1) {
		const struct path_detail *detail = path_detail(fleet, path);

		if (fleet->paths.items[path].lost)
			continue;
		sent += (double)fleet->paths.items[path].sent;
		delayed += (double)path_counts(fleet, path).delayed;
		all_ms += detail->rtt_floor_ns ? (double)path_reporter(fleet, path)->window_ms : 0;
		for_each_episode(episode, fleet, path)
			queued_ms += shows_queue(detail, episode) ? (double)episode->len_ms : 0;
	}
	return (struct queueing){ .buckets = all_ms > 0 ? queued_ms / all_ms : 1,
				  .probes = sent > 0 ? delayed / sent : 1 };
}

static bool has_fine_buckets(const struct fleet *fleet, uint32_t path)
{
	for_each_episode(episode, fleet, path)
		if (episode->lost)
			return path_reporter(fleet, path)->window_ms >=
			       MIN_BUCKETS * episode->len_ms;
	return false;
}

static void add_counts(struct pattern *pattern, const struct fleet *fleet,
		       const struct loss_share *path)
{
	struct probe_counts counts = path_counts(fleet, path->path);
	double returned = (double)MAX(counts.sent - counts.lost, 1), share = path->share;

	pattern->sent += (double)counts.sent;
	pattern->lost += share * (double)counts.lost;
	pattern->large_lost += share * (double)counts.large_lost;
	pattern->corrupt += share * (double)counts.corrupt;
	pattern->outage_lost += share * (double)counts.outage_lost;
	pattern->counted_lost += counts.loss_events ? share * (double)counts.lost : 0;
	pattern->events += share * (double)counts.loss_events;
	pattern->delayed += (double)counts.delayed;
	if ((double)path_reporter(fleet, path->path)->window_ms <=
	    CLOSE_PROBES_MS * (double)counts.sent) {
		double events = share * (double)counts.loss_events;

		pattern->close_events += events;
		pattern->delayed_events += share * (double)counts.delayed_events;
		pattern->delayed_by_chance +=
			events * MIN(2 * (double)counts.delayed / returned, 1);
	}
	pattern->followup_sent += (double)counts.followup_sent;
	pattern->followup_lost += share * (double)counts.followup_lost;
	pattern->followup_events += share * (double)counts.followup_events;
	pattern->window_ms =
		MAX(pattern->window_ms, (double)path_reporter(fleet, path->path)->window_ms);
	if (!crosses_unknown_segment(fleet, path->path))
		pattern->known_lost +=
			share * (double)(counts.lost + counts.corrupt + counts.followup_lost);
}

static void add_buckets(struct pattern *pattern, const struct fleet *fleet,
			const struct loss_share *path)
{
	const struct path_detail *detail = path_detail(fleet, path->path);
	double share = path->share, sampled;

	if (!has_fine_buckets(fleet, path->path))
		return;
	sampled = MIN((double)path_trouble(fleet, path->path)->rtt_samples /
			      (double)MAX(fleet->paths.items[path->path].sent, 1),
		      1);
	pattern->buckets += (double)path_reporter(fleet, path->path)->window_ms /
			    (double)MAX(path_episodes(fleet, path->path)->len_ms, 1);
	for_each_episode(episode, fleet, path->path) {
		double lost = share * (double)episode->lost;

		pattern->queued_buckets += shows_queue(detail, episode);
		pattern->bucketed_lost += lost;
		pattern->timed_lost += detail->rtt_floor_ns && episode->rtt_max_ns ? lost : 0;
		pattern->sampled_lost += detail->rtt_floor_ns ? sampled * lost : 0;
		pattern->queued_lost += shows_queue(detail, episode) ? lost : 0;
	}
}

static void add_occasions(struct pattern *pattern, const struct fleet *fleet, uint32_t path)
{
	const struct path_trouble *trouble = path_trouble(fleet, path);
	uint64_t occasions = trouble->counts.loss_events, lost = fleet->paths.items[path].lost;

	for (uint32_t i = 0; i < trouble->event_count; i++) {
		uint64_t time_ms = fleet->loss_events.items[trouble->first_event + i].time_ms;

		vec_push(&pattern->intervals, { time_ms, time_ms + SAME_BURST_MS });
	}
	if (occasions) {
		occasions = MAX(occasions, 1 + trouble->counts.followup_events);
		if (!trouble->event_count && lost < 2 * trouble->counts.loss_events)
			pattern->undated_occasions += (double)trouble->counts.loss_events;
	} else if (has_fine_buckets(fleet, path)) {
		for_each_episode(episode, fleet, path) {
			if (!episode->lost)
				continue;
			occasions++;
			vec_push(&pattern->intervals,
				 { episode->time_ms, episode->time_ms + episode->len_ms });
			pattern->old_losses |= episode->time_ms + 3 * episode->len_ms <
					       path_reporter(fleet, path)->time_ms;
		}
	} else {
		pattern->undated_occasions += (double)lost;
	}
	pattern->most_occasions = MAX(pattern->most_occasions, occasions);
}

static int by_end(const void *a, const void *b)
{
	return COMPARE(((const struct interval *)a)->to_ms, ((const struct interval *)b)->to_ms);
}

/* Returns the fewest moments that could account for all of the losses. */
static double count_occasions(struct pattern *pattern)
{
	double moments = pattern->undated_occasions;
	uint64_t last_ms = 0;

	vec_sort(&pattern->intervals, by_end);
	vec_for_each(interval, &pattern->intervals) {
		if (interval->from_ms < last_ms)
			continue;
		last_ms = interval->to_ms;
		moments++;
	}
	/* Follow-up probes go close together, so those lost singly were not lost in any burst. */
	if (pattern->followup_lost < 1.5 * pattern->followup_events)
		moments += pattern->followup_events;
	return MAX(moments, (double)pattern->most_occasions);
}

/* Whether so many short bursts could have lost all that was lost. */
static bool fits_in_bursts(const struct pattern *pattern, double occasions)
{
	return pattern->lost * pattern->window_ms <= pattern->sent * occasions * BURST_MS;
}

/* Returns the follow-up probes lost per event, as a multiple of what steady loss would give. */
static double clumping_of(double sent, double lost, double events)
{
	return lost / MAX(events, 1) / (1 + FOLLOWUPS_PER_EVENT * lost / MAX(sent, 1));
}

bool followups_met_bursts(const struct probe_counts *counts)
{
	return counts->followup_lost &&
	       clumping_of((double)counts->followup_sent, (double)counts->followup_lost,
			   (double)counts->followup_events) >= BURST_PROBES;
}

static double followup_clumping(const struct pattern *pattern)
{
	if (pattern->followup_events < MIN_OCCASIONS)
		return NAN;
	return clumping_of(pattern->followup_sent, pattern->followup_lost,
			   pattern->followup_events);
}

/* Returns the share of events with a delayed neighbour, beyond chance; NAN if that is unknown. */
static double delayed_neighbours(const struct pattern *pattern)
{
	double events = pattern->close_events;

	if (events < 0.5 || pattern->delayed_by_chance >= BLIND_CHANCE * events)
		return NAN;
	return (pattern->delayed_events - pattern->delayed_by_chance) /
	       (events - pattern->delayed_by_chance);
}

/*
 * The paths meet queues at least as often as they lose probes, but not next to the losses. A queue
 * may fill and drain between two probes; it then drops the follow-ups of one tick together.
 */
static enum reading read_brief_queues(const struct pattern *pattern, double loss,
				      const struct queueing *usual)
{
	bool own_queues = pattern->delayed >= 2 * usual->probes * pattern->sent + pattern->lost / 2;
	bool close = !isnan(delayed_neighbours(pattern));
	double clumping = followup_clumping(pattern);

	if (clumping >= 2 || (own_queues && !close && loss < LOSS_BEYOND_QUEUES))
		return READING_LIKELY_CONGESTION;
	if (loss >= LOSS_BEYOND_QUEUES || clumping < 1.3 || (close && !own_queues))
		return READING_FAULT;
	return READING_SOME_QUEUES;
}

static enum reading read_events(const struct pattern *pattern, double occasions, double loss,
				const struct queueing *usual)
{
	double delayed = delayed_neighbours(pattern);

	if (delayed >= CONGESTED_SHARE)
		return READING_CONGESTION;
	/* One delayed event among a few may be chance. */
	if ((delayed - DAMAGED_SHARE) * pattern->close_events > 1)
		return followup_clumping(pattern) >= 2 ? READING_LIKELY_CONGESTION :
							 READING_SOME_QUEUES;
	if (2 * pattern->delayed >= MAX(pattern->lost, 1) &&
	    read_brief_queues(pattern, loss, usual) != READING_FAULT)
		return read_brief_queues(pattern, loss, usual);
	if (occasions < LASTING_OCCASIONS && fits_in_bursts(pattern, occasions) &&
	    pattern->counted_lost + pattern->followup_lost >=
		    BURST_PROBES * (pattern->events + pattern->followup_events))
		return READING_BURSTS;
	return READING_FAULT;
}

/* A bucket's highest RTT shows a queue in the same second as a loss, but not at the same moment. */
static enum reading read_buckets(const struct pattern *pattern, double occasions, double loss,
				 double usual_queueing)
{
	double queued = pattern->queued_lost / pattern->timed_lost;
	double usual = usual_queueing * pattern->buckets;
	/* Few probes are timed, so even a link that is often full shows it in few buckets. */
	bool queues_more = pattern->queued_buckets >= 2 * usual + 2 * sqrt(usual) + 2;

	if (queues_more && queued >= (loss < LOSS_BEYOND_QUEUES ? 0.05 : 0.5))
		return READING_LIKELY_CONGESTION;
	if (loss >= LOSS_BEYOND_QUEUES)
		return READING_FAULT;
	if (queued >= 0.1 || pattern->queued_buckets >= usual + 2 * sqrt(usual) + 1)
		return READING_SOME_QUEUES;
	if (2 * pattern->outage_lost > pattern->lost ||
	    (occasions < LASTING_OCCASIONS && fits_in_bursts(pattern, occasions)))
		return READING_BURSTS;
	/* A queue delays as many probes as it drops, but too few may have been timed to show it. */
	if (loss < LOSS_BEYOND_BURSTS && pattern->sampled_lost < MIN_LOST_WITHOUT_QUEUES)
		return READING_COUNTS_ONLY;
	return READING_FAULT;
}

static enum reading read_pattern(const struct pattern *pattern, double occasions,
				 const struct queueing *usual, const struct cause *cause)
{
	enum reading reading =
		cause->loss >= LOSS_BEYOND_BURSTS ? READING_FAULT : READING_COUNTS_ONLY;

	if (2 * pattern->counted_lost > pattern->lost ||
	    (pattern->lost <= 0 && pattern->followup_events > 0))
		return read_events(pattern, occasions, cause->loss, usual);
	if (2 * pattern->timed_lost > pattern->lost)
		reading = read_buckets(pattern, occasions, cause->loss, usual->buckets);
	/* Loss that grows with size points to bit errors, but a full queue may drop by size too. */
	return cause->large_loss > 0 && reading < READING_SOME_QUEUES ? READING_FAULT : reading;
}

void loss_assess(const struct fleet *fleet, const loss_shares_t *paths,
		 const struct queueing *usual, struct cause *cause)
{
	struct pattern pattern = {};
	double most_share = 0, occasions;
	bool just_begun;

	vec_for_each(path, paths) {
		add_counts(&pattern, fleet, path);
		add_buckets(&pattern, fleet, path);
		if (fleet->paths.items[path->path].lost)
			most_share = MAX(most_share, path->share);
	}
	vec_for_each(path, paths)
		if (path->share >= 0.8 * most_share)
			add_occasions(&pattern, fleet, path->path);
	occasions = count_occasions(&pattern);
	vec_free(&pattern.intervals);

	/* No queue changes a probe's payload. */
	if (pattern.corrupt >= 1)
		return;
	just_begun =
		!pattern.events && pattern.bucketed_lost && !pattern.old_losses && occasions > 1;
	if (occasions < MIN_OCCASIONS && fits_in_bursts(&pattern, occasions) && !just_begun)
		cause->reading = READING_PASSING;
	else
		cause->reading = read_pattern(&pattern, occasions, usual, cause);
	cause->on_unknown_routes = pattern.known_lost <= 0;
	cause->without_queues =
		pattern.lost >= MIN_LOST_WITHOUT_QUEUES && 4 * pattern.delayed < pattern.lost;
	if (cause->reading == READING_FAULT && cause->on_unknown_routes &&
	    cause->loss < LOSS_BEYOND_QUEUES &&
	    fleet->parts.items[part_base(fleet, cause->part)].kind != PART_SEGMENT)
		cause->reading = READING_UNKNOWN_ROUTES;
}

void loss_remove_followup_bias(const struct fleet *fleet, const loss_shares_t *paths,
			       struct cause *cause)
{
	double lost = 0, expected = 0, followups = 0;

	vec_for_each(path, paths) {
		struct probe_counts counts = path_counts(fleet, path->path);

		lost += path->share * (double)counts.lost;
		expected += (double)counts.sent * (1 - pow(1 - cause->loss, path->weight));
		followups += (double)counts.followup_sent;
	}
	if (followups > 0 && lost > 0 &&
	    (cause->reading != READING_FAULT || fabs(lost - expected) > 3 * sqrt(expected)))
		cause_set_loss(cause, cause->loss * lost / expected, lost);
}
