// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/link/pause_share.h"

#include <math.h>

/* The longest pause that one frame can ask for: 65,535 quanta of 512 bit times. */
#define LONGEST_PAUSE_BITS (65535.0 * 512)
/* Where the speed is not known, the bound is that of the fastest links, which is the lowest. */
#define ASSUMED_BPS 800e9
/* Most frames are cut short by the next, so only enough of them to stop a port make a storm. */
#define STORM_BOUND 0.9

#define LOPSIDED 4
#define LEAST_FRAMES_PER_S 10
#define LEAST_TOTAL 1000
#define STILL_LOAD 1e-3
#define TWO_POLLS_MS 30000

/* A port's pauses in known directions: frames a second, and shares of the time. NAN is unknown. */
struct pauses {
	double sent, received, pausing, paused;
};

static double rate_or_nan(const struct link_end *end, enum link_counter counter)
{
	return end_knows(end, counter) ? end_rate(end, counter) : NAN;
}

static struct pauses pauses_of(const struct pause_shares *shares, const struct link_graph *graph,
			       uint32_t port)
{
	const struct link_end *end = graph_end(graph, port);
	enum convention convention = end ? shares->conventions[graph_port(graph, port)->node] : 0;
	bool swap = convention == CONVENTION_REQUESTS_RECEIVED;
	struct pauses pauses = { rate_or_nan(end, LINK_pauses_sent),
				 rate_or_nan(end, LINK_pauses_received),
				 rate_or_nan(end, LINK_pausing_us) / 1e6,
				 rate_or_nan(end, LINK_paused_us) / 1e6 };

	if (convention && isnan(pauses.sent) && isnan(pauses.received)) {
		pauses.sent = rate_or_nan(end, swap ? LINK_pause_indications : LINK_pause_requests);
		pauses.received =
			rate_or_nan(end, swap ? LINK_pause_requests : LINK_pause_indications);
	}
	/* sFlow's one duration has no direction of its own, so it goes with the frames. */
	if (end && end->source == END_SFLOW && !(pauses.received > LOPSIDED * pauses.sent))
		pauses.paused = NAN;
	return pauses;
}

/* Returns 1 if the first count is large and much the larger, -1 if the second is, and else 0. */
static int leaning(double first, double second, double least)
{
	if (first >= least && first > LOPSIDED * second)
		return 1;
	return second >= least && second > LOPSIDED * first ? -1 : 0;
}

/* A host and its leaf that have been up for about as long have counted about the same frames. */
static int vote_by_totals(const struct link_end *end, const struct link_end *far)
{
	const uint64_t counts[] = { end->totals[LINK_pause_requests],
				    end->totals[LINK_pause_indications],
				    far->totals[LINK_pauses_received],
				    far->totals[LINK_pauses_sent] };
	double own = (double)MAX(counts[0], counts[1]), other = (double)MAX(counts[2], counts[3]);

	if (MAX(own, other) >= (double)TOTAL_UNKNOWN || fabs(own - other) > 0.1 * other)
		return 0;
	return leaning((double)counts[0], (double)counts[1], LEAST_TOTAL) *
	       leaning((double)counts[2], (double)counts[3], LEAST_TOTAL);
}

/* Returns 1 if the port's requests are what its peer receives, -1 if what it sends, and else 0. */
static int vote(const struct pause_shares *shares, const struct link_graph *graph, uint32_t port)
{
	const struct link_end *end = graph_end(graph, port), *far = graph_far_end(graph, port);
	struct pauses peer;
	int own, other;

	if (!far || !end_knows(end, LINK_pause_requests) || !end_knows(end, LINK_pause_indications))
		return 0;
	peer = pauses_of(shares, graph, graph_port(graph, port)->peer);
	own = leaning(end_rate(end, LINK_pause_requests), end_rate(end, LINK_pause_indications),
		      LEAST_FRAMES_PER_S);
	other = leaning(peer.received, peer.sent, LEAST_FRAMES_PER_S);
	if (!other && isnan(peer.sent))
		other = leaning(peer.paused, peer.pausing, STORM_SHARE / 100);
	return own && other ? own * other : vote_by_totals(end, far);
}

static enum convention settle(const struct pause_shares *shares, const struct link_graph *graph,
			      uint32_t node)
{
	double as_sent = 0, as_received = 0;

	for_each_port_of(port, graph, node) {
		int choice = vote(shares, graph, *port);

		as_sent += choice > 0;
		as_received += choice < 0;
	}
	if (!leaning(as_sent, as_received, 1))
		return CONVENTION_UNSETTLED;
	return as_sent > as_received ? CONVENTION_REQUESTS_SENT : CONVENTION_REQUESTS_RECEIVED;
}

/* Hosts settle their leaves, and each switch that is settled can settle its neighbours. */
static void settle_all(struct pause_shares *shares, const struct link_graph *graph)
{
	for (bool again = true; TAKE(again, false);)
		for (uint32_t node = 0; node < graph->nodes.count; node++) {
			if (shares->conventions[node] || graph->nodes.items[node].is_host)
				continue;
			shares->conventions[node] = settle(shares, graph, node);
			again |= shares->conventions[node] != CONVENTION_UNSETTLED;
		}
}

static double unsettled_frames(const struct link_end *end)
{
	return MAX(end_rate(end, LINK_pause_requests), end_rate(end, LINK_pause_indications));
}

static bool spans_two_polls(const struct link_end *end, enum link_counter counter)
{
	return end_knows(end, counter) &&
	       (end->intervals ? end->intervals > 1 : end->recent_ms >= TWO_POLLS_MS);
}

/* Either port may be NONE. */
static struct pause_share share_between(const struct pause_shares *shares,
					const struct link_graph *graph, uint32_t from, uint32_t to)
{
	const struct link_end *sender = graph_end(graph, from), *receiver = graph_end(graph, to);
	struct pauses near = pauses_of(shares, graph, from), far = pauses_of(shares, graph, to);
	double speed_bps = (double)graph_port(graph, from == NONE ? to : from)->speed_bps;
	double frame_s = LONGEST_PAUSE_BITS / (speed_bps ? speed_bps : ASSUMED_BPS);
	double time = fmax(near.paused, far.pausing), frames = fmax(near.received, far.sent);
	double bytes =
		fmax(rate_or_nan(sender, LINK_tx_bytes), rate_or_nan(receiver, LINK_rx_bytes));
	struct pause_share share = {
		.known = !isnan(time) || !isnan(frames),
		.frames_per_s = isnan(frames) ? 0 : frames,
		.load = speed_bps ? 8 * bytes / speed_bps : NAN,
		/* A switch's watchdog watches what it sends, and a NIC's what it receives. */
		.watchdog = (end_count(sender, LINK_storms) && sender->source != END_HOST) ||
			    (end_count(receiver, LINK_storms) && receiver->source == END_HOST),
	};

	if (time > 0) {
		share.weight = share.share = MIN(time, 1);
	} else if (frames > 0) {
		share.at_most = true;
		share.share = MIN(frames * frame_s, 1);
		share.weight = MIN(frames * frame_s * STORM_SHARE / STORM_BOUND, 1);
	}
	if (share.watchdog)
		share.weight = MAX(share.weight, STORM_SHARE);
	share.unsettled =
		!share.known &&
		frame_s * MAX(unsettled_frames(sender), unsettled_frames(receiver)) >= STORM_BOUND;
	share.still = share.load < STILL_LOAD && (spans_two_polls(sender, LINK_tx_bytes) ||
						  spans_two_polls(receiver, LINK_rx_bytes));
	return share;
}

struct pause_share pause_share_into(const struct pause_shares *shares,
				    const struct link_graph *graph, uint32_t port)
{
	return share_between(shares, graph, NONE, port);
}

void pause_shares_find(struct pause_shares *shares, const struct link_graph *graph)
{
	shares->of = xcalloc(graph->ports.count + 1, sizeof(*shares->of));
	shares->conventions = xcalloc(graph->nodes.count + 1, sizeof(*shares->conventions));
	settle_all(shares, graph);
	for (uint32_t port = 0; port < graph->ports.count; port++)
		if (graph_link_was_down(graph, port))
			shares->of[port].known = true;
		else
			shares->of[port] =
				share_between(shares, graph, port, graph_port(graph, port)->peer);
}

void pause_shares_free(struct pause_shares *shares)
{
	free(TAKE(shares->of, NULL));
	free(TAKE(shares->conventions, NULL));
}
