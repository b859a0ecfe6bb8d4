// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Trouble on the node itself, which must never be taken for trouble in the fabric. */
#include <string.h>

#include "loader/attach/hook.h"
#include "loader/net/route.h"
#include "loader/net/tc.h"
#include "user/collect/lldp.h"
#include "user/collect/snapshot.h"

#define STALL_NS FP_NS_PER_S
/* A seed comes every second, and runs away again. */
#define RUNAWAY_NS (2500 * FP_NS_PER_MS)
#define SEND_FAILING_NS (250 * FP_NS_PER_MS)

#define STUCK_PACKETS 3

#define STUCK_QUEUE_CURE "look for a PFC pause storm or a hung queue"
#define REATTACH "run `fabprobe attach` again"

static void add_stall(struct snapshot *snapshot, const char *port, const char *what,
		      const char *cure)
{
	vec_push(&snapshot->stalls,
		 { port,
		   arena_printf(&snapshot->arena, "%s: %s", port ? port : snapshot->node, what),
		   cure });
}

static void diagnose_pacer(const struct instance *instance, struct snapshot *snapshot)
{
	const struct fp_config *config = instance->maps.config;
	const struct fp_pacer *pacer = instance->maps.pacer;
	uint64_t tick_ns = MAX(pacer->tick_ns, config->attached_ns), runaway_ns = pacer->runaway_ns;
	uint64_t now_ns = instance_now_ns(instance);

	if (!config->pacer_ifindex)
		return;
	if (pacer->hasty && runaway_ns && now_ns - runaway_ns < RUNAWAY_NS)
		add_stall(snapshot, NULL,
			  "the pacer's qdisc is gone, so it has stopped rather than spin",
			  REATTACH);
	else if (now_ns - tick_ns > STALL_NS + 5 * config->interval_ns)
		add_stall(snapshot, NULL,
			  arena_printf(&snapshot->arena, "the pacer has not ticked since %s",
				       format_time((tick_ns + instance_wall_offset_ns(instance)) /
						   FP_NS_PER_MS)
					       .text),
			  REATTACH
			  "; if a real-time task holds its CPU, choose another with --cpu");
}

/* What the pacer has found when sending. */
static void diagnose_sending(const struct instance *instance, size_t index,
			     struct snapshot_port *port, struct snapshot *snapshot)
{
	static const char *const failures[FP_SEND_RESULTS][2] = {
		[FP_SEND_NO_GATEWAY] = { "the leaf's MAC address is unknown: no router answered on the link",
					 "mend the link, and probing starts by itself; or give the port a gateway_mac in the topology, and " REATTACH },
		[FP_SEND_NO_DEVICE] = { "the interface is down or gone",
					"bring it up, and " REATTACH },
		[FP_SEND_QUEUE_FULL] = { "the transmit queue drops our probes", STUCK_QUEUE_CURE },
		[FP_SEND_TOO_BIG] = { "the MTU is too small for a probe", "raise the MTU" },
		[FP_SEND_NO_MEMORY] = { "the kernel has no memory for probes", "free some memory" },
	};
	struct fp_port_state state = instance->maps.pacer->ports[index];
	enum fp_send_result failure = state.last_failure % FP_SEND_RESULTS;

	if (state.failed_ns <=
	    state.sent_ns + SEND_FAILING_NS + 2 * instance->maps.config->interval_ns)
		return;
	/* Where we can ask the interface, it has told us that it has carrier. */
	if (failure == FP_SEND_NO_CARRIER && instance_is_local(instance))
		failure = FP_SEND_QUEUE_FULL;
	if (failure == FP_SEND_NO_CARRIER)
		port->no_carrier = true;
	else if (failure)
		add_stall(snapshot, port->name, failures[failure][0], failures[failure][1]);
}

/* Whether the port has paths, and the latest probes of all are unanswered. */
static bool is_silent(const struct fp_maps *maps, size_t index)
{
	bool any = false;

	for (uint32_t slot = 0; slot < maps->path_capacity; slot++) {
		if (!maps->paths[slot].id || maps->paths[slot].port != index)
			continue;
		if (maps->states[slot].health != FP_HEALTH_DOWN && maps->states[slot].silent < 2)
			return false;
		any = true;
	}
	return any;
}

/* The pacer asks a silent port's routers to answer. Returns whether that has shown a new leaf. */
static bool diagnose_leaf(const struct instance *instance, size_t index, const char *name,
			  struct snapshot *snapshot)
{
	static const uint8_t none[FP_MAC_LEN];
	const struct fp_gateway *gateway = &instance->maps.gateways->ports[index];

	/*
	 * With a fixed address, only a router that answered at `attach` can be seen to have gone.
	 */
	if (!fp_gateway_has_changed(gateway, instance_now_ns(instance)) || gateway->failed_trials ||
	    !instance->maps.config->ports[index].has_gateway ||
	    (gateway->fixed && !memcmp(gateway->known_router_mac, none, FP_MAC_LEN)))
		return false;
	add_stall(snapshot, name,
		  arena_printf(&snapshot->arena,
			       "the leaf now answers from %s, and probes still go to %s",
			       format_mac(gateway->other_mac).text,
			       format_mac(gateway->known_mac).text),
		  gateway->fixed ? "correct the port's gateway_mac in the topology, and " REATTACH :
				   "wait a moment: the pacer is trying the new address");
	return true;
}

/* Looks for the causes on the node that make a port as silent as a dead link does. */
static bool diagnose_silence(const struct instance *instance, const struct fp_port *stored,
			     const struct link *link, const char *name, struct snapshot *snapshot)
{
	AUTO_FREE char *ahead = hook_programs_ahead(instance, hook_find(instance, link->ifindex));

	if (ahead) {
		add_stall(
			snapshot, name,
			arena_printf(
				&snapshot->arena,
				"no probe reaches our program, and others get the port's packets first: %s",
				ahead),
			AHEAD_CURE);
		return true;
	}
	if (tc_backlog(link->ifindex) >= STUCK_PACKETS) {
		add_stall(snapshot, name, "the transmit queue holds our probes", STUCK_QUEUE_CURE);
		return true;
	}
	return diagnose_leaf(instance, stored - instance->maps.config->ports, name, snapshot);
}

static void find_neighbour(const struct instance *instance, size_t index, const struct link *link,
			   struct snapshot_port *port, struct arena *arena)
{
	const struct fp_neighbour *shared = &instance->maps.neighbours[index];
	struct fp_neighbour noted = *shared;
	uint64_t holds_ns =
		lldp_parse(noted.frame, MIN(noted.len, FP_LLDP_BYTES), arena, &port->neighbour) *
		FP_NS_PER_S;
	char *name = arena_text(arena, noted.answers_as, FP_NAME_LEN);

	if (noted.heard_ns &&
	    noted.heard_ns == __atomic_load_n(&shared->heard_ns, __ATOMIC_SEQ_CST) &&
	    instance_now_ns(instance) < noted.heard_ns + holds_ns)
		return;
	port->neighbour = (struct neighbour){};
	if (is_port_name(name) && link->carrier_changes == noted.carrier_changes) {
		port->neighbour.node = strsep(&name, ":");
		port->neighbour.port = name;
		port->neighbour.by_sid = true;
	}
}

/* While a qdisc or the interface is set up or taken down, sending fails as if without carrier. */
static void forget_no_carrier(struct snapshot *snapshot, const char *port)
{
	vec_for_each(path, &snapshot->paths) {
		if (!path->totals.counts.no_carrier || !path->route[0] ||
		    strcmp(path->route[0], port) != 0)
			continue;
		/* The totals are Prometheus's counters, which must never fall. */
		path->kept_carrier = true;
		path_apply_excuses(path);
		if (!path->counts.lost && path->state == PATH_DOWN)
			path->state = PATH_UP;
		path->since_ms = path->counts.lost ? path->since_ms : 0;
	}
}

static void diagnose_port(const struct instance *instance, size_t index, struct snapshot *snapshot)
{
	const struct fp_port *stored = &instance->maps.config->ports[index];
	struct link link = { .up = true, .carrier = true };
	struct snapshot_port *port = vec_push(
		&snapshot->ports,
		{
			.name = arena_printf(&snapshot->arena, "%s:%s", snapshot->node,
					     stored->name),
			.nic = stored->nic[0] ? arena_strdup(&snapshot->arena, stored->nic) : NULL,
		});

	if (stored->ifindex == FP_MISSING_IFINDEX)
		add_stall(snapshot, port->name, "the interface did not exist at the last `attach`",
			  "when it does, " REATTACH);
	else if (instance_is_local(instance) && link_by_index(stored->ifindex, &link) == -ENODEV)
		add_stall(snapshot, port->name, "the interface is gone",
			  "when it is back, " REATTACH);
	else if (!link.up)
		add_stall(snapshot, port->name, "the interface is administratively down",
			  "bring it up");
	else if (hook_state(instance, hook_find(instance, stored->ifindex)) == HOOK_MISSING)
		add_stall(snapshot, port->name, "our program has been removed from the interface",
			  REATTACH);
	else if (!link.carrier)
		port->no_carrier = true;
	else if (link.ifindex && memcmp(link.mac, stored->mac, FP_MAC_LEN) != 0 &&
		 is_silent(&instance->maps, index))
		add_stall(snapshot, port->name, "the interface's MAC address has changed",
			  REATTACH);
	else if (!link.ifindex || !is_silent(&instance->maps, index) ||
		 !diagnose_silence(instance, stored, &link, port->name, snapshot))
		diagnose_sending(instance, index, port, snapshot);
	if (link.ifindex && link.carrier &&
	    (link.carrier_changes == stored->carrier_changes ||
	     link_was_raised_at(link.ifindex, instance->maps.pacer->ports[index].failed_ns)))
		forget_no_carrier(snapshot, port->name);
	if (link.carrier)
		find_neighbour(instance, index, &link, port, &snapshot->arena);
}

void snapshot_diagnose(const struct instance *instance, struct snapshot *snapshot)
{
	snapshot->node = arena_strdup(&snapshot->arena, instance->maps.config->node);
	if (instance->native)
		return;
	diagnose_pacer(instance, snapshot);
	for (size_t i = 0; i < FP_MAX_PORTS; i++)
		if (instance->maps.config->ports[i].ifindex)
			diagnose_port(instance, i, snapshot);
}

/* Whether the port has paths, and all have been down ever since. */
static bool is_down_since(const struct fp_maps *maps, size_t index, uint64_t time_ns)
{
	for (uint32_t slot = 0; slot < maps->path_capacity; slot++)
		if (maps->paths[slot].id && maps->paths[slot].port == index &&
		    (maps->states[slot].health != FP_HEALTH_DOWN ||
		     maps->states[slot].changed_ns > time_ns))
			return false;
	return is_silent(maps, index);
}

void snapshot_diagnose_past(const struct instance *instance, uint64_t time_ns,
			    struct snapshot *snapshot)
{
	for (size_t i = 0; !instance->native && i < FP_MAX_PORTS; i++)
		if (instance->maps.config->ports[i].ifindex &&
		    is_down_since(&instance->maps, i, time_ns))
			diagnose_port(instance, i, snapshot);
}
