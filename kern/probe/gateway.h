/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Finds a port's leaf again: after carrier that came late, or a leaf whose MAC address has changed.
 *
 * While none of a port's probes comes back, the pacer asks the link's routers to answer, and the
 * receive path notes who does (kern/rx/gateway.h). If the known leaf stays silent and another
 * router answers, probes go to that one on trial. It is adopted only if one of them comes back, so
 * a router that is not the leaf costs a trial and nothing more.
 */
#pragma once

#include "kern/probe/flight.h"
#include "kern/probe/transmit.h"

#define REVIEW_EVERY_NS (20 * FP_NS_PER_MS)
#define SILENT_PROBES 3
/* Queries go every second at first, and every five once the silence has lasted. */
#define EAGER_SILENCE_NS (10 * FP_NS_PER_S)
#define EAGER_QUERY_NS FP_NS_PER_S
#define PATIENT_QUERY_NS (5 * FP_NS_PER_S)
/* After one router has answered, the time that any other gets to do so. */
#define LINGER_NS (100 * FP_NS_PER_MS)

struct gateway_view {
	struct fp_gateway *gateway;
	struct fp_port *port;
	struct fp_port_state *state;
	__u64 now_ns, timeout_ns;
	__u64 attempts; /* probes that were sent, or would have been with a gateway */
};

FP_GLOBAL int gateway_send_query(struct __sk_buff *skb, __u32 index, __u32 nth)
{
	const struct fp_gateways *gateways = fp_lookup(gateways, 0);
	const struct fp_config *config = fp_lookup(config, 0);
	const struct fp_gateway_query *query;
	__u64 len;

	if (!gateways || !config || index >= FP_MAX_PORTS || nth >= FP_GATEWAY_QUERIES)
		return 0;
	query = &gateways->ports[index].queries[nth];
	len = query->len;
	fp_opaque(len);
	if (len < sizeof(struct fp_eth) || len > FP_GATEWAY_QUERY_LEN)
		return 0;
	if (token_set_protocol(skb, false) && !bpf_skb_change_tail(skb, len, 0) &&
	    !bpf_skb_store_bytes(skb, 0, query->frame, len, 0))
		bpf_clone_redirect(skb, config->ports[index].ifindex, 0);
	return 0;
}

FP_INLINE void gateway_adopt(const struct gateway_view *view)
{
	__builtin_memcpy(view->gateway->known_mac, view->port->gateway_mac, FP_MAC_LEN);
	__builtin_memcpy(view->gateway->known_router_mac, view->port->gateway_mac, FP_MAC_LEN);
	__builtin_memcpy(view->port->router_mac, view->port->gateway_mac, FP_MAC_LEN);
	view->gateway->adoptions++;
	view->gateway->trial_end_ns = 0;
	view->gateway->other_answered_ns = 0;
}

FP_INLINE void gateway_end_trial(const struct gateway_view *view)
{
	__builtin_memcpy(view->port->gateway_mac, view->gateway->known_mac, FP_MAC_LEN);
	view->gateway->trial_end_ns = 0;
	view->gateway->other_answered_ns = 0;
	view->gateway->failed_trials++;
}

/* A probe has come back. */
FP_INLINE void gateway_end_silence(const struct gateway_view *view, __u32 heard_tick)
{
	struct fp_gateway *gateway = view->gateway;
	bool sent_on_trial =
		ticks_between(gateway->trial_tick, heard_tick) < FP_FLIGHT_VALUE_MASK / 2;

	if (gateway->trial_end_ns && sent_on_trial) {
		/*
		 * Had an earlier trial failed, the old address would not explain all of the loss.
		 */
		view->state->excuses += !gateway->failed_trials;
		gateway_adopt(view);
	} else if (gateway->trial_end_ns) {
		gateway_end_trial(view);
	}
	gateway->heard_tick = heard_tick;
	gateway->attempts_when_heard = view->attempts;
	gateway->silent_ns = 0;
}

FP_INLINE void gateway_try_other(const struct gateway_view *view, __u32 tick)
{
	struct fp_gateway *gateway = view->gateway;

	if (gateway->fixed || !fp_gateway_has_changed(gateway, view->now_ns) ||
	    view->now_ns < gateway->other_answered_ns + LINGER_NS ||
	    (!view->port->has_gateway && gateway->several_others))
		return;
	__builtin_memcpy(view->port->gateway_mac, gateway->other_mac, FP_MAC_LEN);
	if (!view->port->has_gateway) {
		/*
		 * There is nothing to go back to, and `attach` would have taken
		 * the only router too.
		 */
		view->port->has_gateway = true;
		gateway_adopt(view);
		return;
	}
	gateway->trial_tick = tick;
	gateway->attempts_before_trial = view->attempts;
	gateway->trial_end_ns = view->now_ns + view->timeout_ns;
}

FP_INLINE void gateway_watch_trial(const struct gateway_view *view)
{
	/* The trial's clock starts with its first probe. */
	if (view->attempts == view->gateway->attempts_before_trial)
		view->gateway->trial_end_ns = view->now_ns + view->timeout_ns;
	else if (view->now_ns > view->gateway->trial_end_ns)
		gateway_end_trial(view);
}

FP_INLINE void gateway_ask(struct __sk_buff *skb, const struct gateway_view *view, __u32 index)
{
	struct fp_gateway *gateway = view->gateway;
	bool eager = view->now_ns < gateway->silent_ns + EAGER_SILENCE_NS;

	gateway->query_due_ns = view->now_ns + (eager ? EAGER_QUERY_NS : PATIENT_QUERY_NS);
	if (gateway->several_others)
		gateway->other_answered_ns = 0;
	gateway->several_others = false;
	for (__u32 nth = 0; nth < FP_GATEWAY_QUERIES; nth++)
		gateway_send_query(skb, index, nth);
}

FP_GLOBAL int gateway_review(struct __sk_buff *skb, __u32 index, __u64 now_ns)
{
	struct fp_gateways *gateways = fp_lookup(gateways, 0);
	struct fp_config *config = fp_lookup(config, 0);
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	struct gateway_view view = { .now_ns = now_ns };
	struct fp_gateway *gateway;
	__u32 heard_tick;

	if (!gateways || !config || !pacer || index >= FP_MAX_PORTS ||
	    !config->ports[index].ifindex)
		return 0;
	view.gateway = gateway = &gateways->ports[index];
	view.port = &config->ports[index];
	view.state = &pacer->ports[index];
	view.timeout_ns = config->timeout_ticks * config->interval_ns;
	view.attempts = view.state->results[FP_SEND_OK] + view.state->results[FP_SEND_NO_GATEWAY];
	heard_tick = READ_ONCE(view.state->heard_tick);
	if (heard_tick != gateway->heard_tick)
		gateway_end_silence(&view, heard_tick);
	if (view.attempts < gateway->attempts_when_heard + SILENT_PROBES) {
		gateways->silent_ports &= ~(1ULL << index);
		return 0;
	}

	if (!gateway->silent_ns) {
		gateway->known_answered_ns = gateway->other_answered_ns = 0;
		gateway->failed_trials = 0;
		gateway->query_due_ns = gateway->silent_ns = now_ns;
	}
	/* The receive path must be listening before the first query leaves. */
	gateways->silent_ports |= 1ULL << index;
	if (gateway->trial_end_ns)
		gateway_watch_trial(&view);
	else
		gateway_try_other(&view, pacer->tick);
	/*
	 * An adoption must come before the path settles its returned probe, which ends its losses.
	 */
	if (gateway->trial_end_ns)
		gateways->review_due_ns = 0;
	if (now_ns >= gateway->query_due_ns)
		gateway_ask(skb, &view, index);
	return 0;
}

/* Runs within a tick, before any of its paths is visited. */
FP_GLOBAL int gateways_review(struct __sk_buff *skb, __u64 now_ns)
{
	struct fp_gateways *gateways = fp_lookup(gateways, 0);

	if (!gateways || now_ns < gateways->review_due_ns)
		return 0;
	gateways->review_due_ns = now_ns + REVIEW_EVERY_NS;
	for (__u32 index = 0; index < FP_MAX_PORTS; index++)
		gateway_review(skb, index, now_ns);
	return 0;
}
