// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/coverage.h"

#include <math.h>

#include "maps/address.h"

/* With this share of its samples, a full port is still clearly over the threshold. */
#define COMPLETE 0.9
/* With this share it still may be. */
#define NEARLY_COMPLETE 0.75
/* A share is stated only where at least this many samples were due. */
#define SAMPLES_TO_TELL 30
/* A full port must give this many between two polls, to show that it has several senders. */
#define SAMPLES_PER_POLL 40
/* No vendor's default limit is below this many samples a second; Junos's is 300. */
#define UNPOLICED_SAMPLES 250
/* The sparsest default, for a switch that has sent no sample to give its rate. */
#define SPARSEST_RATE (1 << 20)
/* Enough for RoCE behind two IPv6 headers and an SRH, or inside VXLAN over IPv6. */
#define WANTED_HEADER_BYTES 192

/* The share of a switch's samples that arrives. */
struct arrival {
	double share;	/* 0 if nothing tells */
	double counted; /* the same after the pool's scaling: what the windows see of a load */
	bool checked;	/* counters or a real pool vouch for it, so no policer is hidden */
	bool losing;	/* it is too low to be chance */
};

struct assessment {
	const struct sflow_evidence *evidence;
	const struct fp_switch *state;
	struct arrival arrival;
	struct agent *agent;
	struct arena *arena;
};

/* Takes in one measure: `got` of `due` samples. */
static void arrival_add(struct arrival *arrival, double got, double due)
{
	double share = fmin(fmax(got, 0.5) / due, 1);

	if (due < SAMPLES_TO_TELL || (arrival->share && share >= arrival->share))
		return;
	arrival->share = share;
	arrival->losing |= got + 3 * sqrt(got + 1) < COMPLETE * due;
}

static struct arrival arrival_of(const struct fp_agent *agent, const struct fp_switch *state)
{
	const struct fp_sample_check *check = &state->check;
	double rate = state->window_rate ? state->window_rate : agent->rate;
	double sample_bytes = (rate ? rate : SPARSEST_RATE) * FP_FULL_ROCE_FRAME;
	double nominal = (double)MAX(check->nominal_packets, 1);
	double pool_factor = fmax((double)check->pool_packets / nominal, 1);
	double samples = (double)agent->samples;
	struct arrival arrival = {};

	arrival_add(&arrival, (double)check->sampled_bytes / sample_bytes,
		    (double)check->counted_bytes / sample_bytes);
	arrival.checked = arrival.share;
	/* Counters see every kind of loss, so the other measures would only add noise to them. */
	if (!arrival.checked) {
		arrival.checked = state->real_pool && check->pool_samples >= SAMPLES_TO_TELL;
		if (arrival.checked || pool_factor > 1)
			arrival_add(&arrival, (double)check->pool_samples,
				    (double)check->pool_samples * pool_factor);
		if (agent->dropped)
			arrival_add(&arrival, samples, samples + (double)agent->dropped);
		if (agent->lost)
			arrival_add(&arrival, (double)agent->datagrams,
				    (double)(agent->datagrams + agent->lost));
	}
	if (!state->scaled)
		pool_factor = fmax((double)check->scaled_packets / nominal, 1);
	arrival.counted = arrival.losing ? fmin(arrival.share * pool_factor, 1) : 1;
	return arrival;
}

double sflow_missing_factor(const struct fp_agent *agent, const struct fp_switch *state)
{
	const struct fp_sample_check *check = &state->check;
	struct arrival arrival = arrival_of(agent, state);
	double scaled = (double)check->scaled_packets / (double)MAX(check->nominal_packets, 1);

	return arrival.losing ? fmax(1 / (arrival.share * fmax(scaled, 1)), 1) : 1;
}

/* Whether something happened within a while of the agent's latest datagram. */
static bool is_recent(const struct assessment *self, uint64_t when_ns)
{
	return when_ns && when_ns + FP_AGENT_SILENCE_NS + self->state->window_ns >
				  self->evidence->agent->last_ns;
}

/* How many samples a second the switch takes from its sparsest port when that is full. */
static double full_port_samples(const struct fp_switch *state)
{
	return (double)state->window_speed_bps / 8 / FP_FULL_ROCE_FRAME /
	       MAX(state->window_rate, 1);
}

/* At line rate a window reaches the threshold in that share of its length, if chance is even. */
static double windows_to_be_sure(const struct assessment *self)
{
	return self->evidence->threshold + 0.2;
}

/* The shortest incast that is sure to span a whole poll interval that counts, or 0. */
static uint64_t shortest_by_counters(const struct assessment *self)
{
	uint64_t poll_ns = self->state->poll_interval_ns;
	double samples = full_port_samples(self->state) * (double)poll_ns / FP_NS_PER_S;

	if (self->arrival.losing)
		samples *= self->arrival.share;
	if (samples < SAMPLES_PER_POLL || is_recent(self, self->state->portless_ns))
		return 0;
	return poll_ns * (poll_ns < FP_TRUSTED_POLL_NS ? 3 : 2);
}

/* Whether a policer could take samples, or a full port's samples, without our knowing yet. */
static bool is_unconfirmed(const struct assessment *self)
{
	double needed = full_port_samples(self->state), peak = self->state->peak_samples;

	if (self->arrival.counted < COMPLETE)
		return true;
	if (!self->arrival.checked)
		return fmax(needed, peak) > UNPOLICED_SAMPLES;
	return !self->arrival.losing && needed > UNPOLICED_SAMPLES && peak < 0.8 * needed;
}

static void assess_shortest(const struct assessment *self)
{
	uint64_t by_window = (uint64_t)((double)self->state->window_ns * windows_to_be_sure(self));
	struct coverage *coverage = &self->agent->coverage;
	uint64_t by_counters = shortest_by_counters(self);
	double counted = self->arrival.counted;

	if (!by_window)
		return;
	if (by_counters && (counted < COMPLETE || by_counters < by_window)) {
		coverage->shortest_ns = by_counters;
		coverage->by_counters = counted < COMPLETE;
	} else if (counted >= NEARLY_COMPLETE && self->state->window_ns <= FP_MAX_WINDOW_NS) {
		coverage->shortest_ns = by_window;
		coverage->unconfirmed = is_unconfirmed(self);
	}
}

static void add_advice(const struct assessment *self, enum shortfall shortfall, const char *text)
{
	self->agent->shortfalls |= shortfall;
	self->agent->advice[self->agent->advice_count++] = text;
}

#define advise(self, shortfall, ...) \
	add_advice(self, shortfall, arena_printf((self)->arena, __VA_ARGS__))

/* To two digits, by floor() or ceil(). */
static struct short_text rounded(double value, double (*direction)(double))
{
	double unit = pow(10, fmax(floor(log10(fmax(value, 1))) - 1, 0));

	return format_count((uint64_t)fmin(fmax(direction(value / unit) * unit, 1), 1e15));
}

static void advise_on_rate(const struct assessment *self)
{
	const struct fp_switch *state = self->state;
	uint64_t wanted_ns = self->evidence->wanted_ns;
	double share = self->arrival.share;
	double per_port =
		FP_WINDOW_SAMPLES * windows_to_be_sure(self) * FP_NS_PER_S / (double)wanted_ns;

	if (self->arrival.losing && state->samples)
		advise(self, SHORTFALL_LOSS,
		       "delivers only %s of the samples that its rate promises; raise its policer to %s samples a second, or sample 1 in %s",
		       format_percent(share).text,
		       rounded(fmax(state->peak_samples / share, full_port_samples(state)), ceil)
			       .text,
		       rounded(MAX(state->window_rate, self->evidence->agent->rate) / share, ceil)
			       .text);
	if (state->roce_samples && state->window_ns && full_port_samples(state) < per_port)
		advise(self, SHORTFALL_SPARSE,
		       "samples 1 in %s, too few to show an incast of %s at %s; sample 1 in %s, and let its policer pass %s samples a second for each busy port",
		       format_count(state->window_rate).text, format_duration(wanted_ns).text,
		       format_speed((double)state->window_speed_bps).text,
		       rounded(full_port_samples(state) * state->window_rate / per_port, floor)
			       .text,
		       rounded(per_port, ceil).text);
	if (state->roce_samples && !state->polled_ns &&
	    (self->arrival.counted < COMPLETE || (!self->arrival.checked && is_unconfirmed(self))))
		advise(self, SHORTFALL_NO_COUNTERS,
		       "has sent no counters, without which samples that a policer takes go unnoticed; have it poll its ports every 5 to 20 s");
}

/* Returns whether some incasts at the switch cannot be seen at all. */
static bool advise_on_ports(const struct assessment *self)
{
	const struct fp_switch *state = self->state;
	bool no_speed = is_recent(self, state->unjudged_ns) && self->evidence->port_lacks_speed;
	bool mixed = is_recent(self, state->guessed_ns) && state->slowest_bps &&
		     state->slowest_bps < state->fastest_bps;

	if (no_speed && state->unjudged_ifindex)
		advise(self, SHORTFALL_NO_SPEED,
		       "sends RoCE out of ifIndex %u, perhaps a LAG, which is not judged because nothing gives its speed; have the switch poll it or its members, or give its speed in the topology",
		       state->unjudged_ifindex);
	else if (no_speed)
		advise(self, SHORTFALL_NO_SPEED,
		       "names no output port, and nothing gives the destinations' speed; give a topology with the hosts' addresses, or --speed");
	if (mixed || (is_recent(self, state->portless_ns) && self->arrival.counted < COMPLETE))
		advise(self, SHORTFALL_NO_PORT,
		       "names no output port, so its ports' counters and speeds cannot be used; give a topology with its agent, its ports' ifindex and the hosts' addresses, or sample on egress");
	return no_speed || mixed;
}

/* Returns the same. */
static bool advise_on_samples(const struct assessment *self)
{
	const struct fp_switch *state = self->state;
	const struct fp_agent *agent = self->evidence->agent;
	bool shared = !addr_is_zero(&agent->shared_addr);
	bool silent = state->polled_ns && !shared &&
		      self->evidence->now_ns >
			      agent->last_ns + FP_AGENT_SILENCE_NS + 2 * state->poll_interval_ns;
	bool unreadable = state->cut_before_udp >= SAMPLES_TO_TELL &&
			  10 * state->cut_before_udp > state->samples;
	bool no_samples = self->arrival.losing && !state->samples;

	if (silent)
		advise(self, SHORTFALL_SILENT,
		       "has sent nothing for %s; check its sFlow and its route to this host",
		       format_duration(self->evidence->now_ns - agent->last_ns).text);
	if (no_samples)
		advise(self, SHORTFALL_NO_SAMPLES,
		       "counts traffic but sends no packet samples; turn sampling on for its ports");
	if (unreadable || 10 * state->cut_in_bth > state->roce_samples)
		advise(self, SHORTFALL_HEADER,
		       "cuts headers at %u bytes, before the %s; set its header size to %d",
		       state->header_bytes, unreadable ? "UDP port that marks RoCE" : "queue pair",
		       WANTED_HEADER_BYTES);
	if (shared && self->evidence->now_ns < agent->last_ns + FP_AGENT_SILENCE_NS)
		advise(self, SHORTFALL_SHARED_ADDRESS,
		       "shares the agent address %s with another switch, and goes by its source address instead; give each switch an agent address of its own",
		       format_address(&agent->shared_addr).text);
	return silent || no_samples || unreadable;
}

void sflow_assess(const struct sflow_evidence *evidence, struct agent *agent, struct arena *arena)
{
	struct assessment self = {
		.evidence = evidence,
		.state = evidence->state,
		.arrival = arrival_of(evidence->agent, evidence->state),
		.agent = agent,
		.arena = arena,
	};
	struct coverage *coverage = &agent->coverage;

	agent->poll_interval_ns = self.state->poll_interval_ns;
	agent->peak_samples = self.state->peak_samples;
	coverage->arrived = self.arrival.share;
	coverage->losing = self.arrival.losing;
	if (advise_on_samples(&self))
		coverage->unjudged = 1;
	else
		assess_shortest(&self);
	advise_on_rate(&self);
	if (advise_on_ports(&self) ||
	    (!coverage->shortest_ns && (self.state->roce_samples || self.state->window_ns)))
		coverage->unjudged = 1;
}

void agents_add_findings(const agents_t *agents, struct arena *arena, findings_t *findings)
{
	vec_for_each(agent, agents) {
		const char *name =
			agent->node ? agent->node :
				      arena_strdup(arena, format_address(&agent->address).text);

		for (size_t i = 0; i < agent->advice_count; i++)
			findings_add(findings, (struct finding){ .level = LEVEL_INFO,
								 .kind = KIND_sflow_falls_short,
								 .node = name,
								 .message = agent_advice_text(
									 agent, i, arena) });
	}
}
