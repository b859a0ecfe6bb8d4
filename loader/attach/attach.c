// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/attach/attach.h"

#include <string.h>
#include <sys/file.h>

#include "loader/attach/detach.h"
#include "loader/attach/gateway.h"
#include "loader/attach/gateway_table.h"
#include "loader/attach/hook_plan.h"
#include "loader/attach/on_link.h"
#include "loader/attach/pacer.h"
#include "loader/attach/priority.h"
#include "loader/attach/renew.h"
#include "loader/base/clock.h"
#include "loader/instance/collector_table.h"
#include "loader/instance/objects.h"
#include "loader/instance/path_table.h"
#include "loader/instance/pin_root.h"
#include "loader/instance/trace_table.h"
#include "loader/net/nic_clock.h"
#include "loader/net/route.h"

/* How long a port may take to get its carrier back after its driver has reset it. */
#define CARRIER_LIMIT_NS (10 * FP_NS_PER_S)
#define CARRIER_POLL_NS (20 * FP_NS_PER_MS)

/* The state that a failed attach goes back to. */
struct undo {
	struct fp_manifest manifest;
	bool had_pacer;
	uint64_t interval_ns;
	int cpu;
};

int request_add_port(struct request *request, const char *name)
{
	struct port_request port = {};
	int err = link_by_name(name, &port.link);

	for (size_t i = 0; i < request->port_count; i++)
		if (!strcmp(request->ports[i].link.name, err ? name : port.link.name))
			return (int)i;
	if (err == -ENODEV)
		return fail_system(
			err,
			"there is no interface %s in this network namespace; `ip link` lists them, and a host's ports in the topology must have those names",
			name);
	if (err)
		return fail_system(err, "cannot look up interface %s: %s", name, strerror(-err));
	if (!port.link.ethernet)
		return fail_input("%s is not an Ethernet interface", name);
	if (request->port_count == FP_MAX_PORTS)
		return fail_input(
			"one instance takes at most %d interfaces; give the rest another --pin-root",
			FP_MAX_PORTS);

	port.speed_bps = link_speed_bps(port.link.name);
	link_bond_members(&port.link, port.bond_members, FP_MAX_BOND_MEMBERS);
	link_adapter(port.link.name, port.nic, sizeof(port.nic));
	request->ports[request->port_count] = port;
	return (int)request->port_count++;
}

static bool has_port_named(const struct request *request, const char *name)
{
	for (size_t i = 0; i < request->port_count; i++)
		if (!strcmp(request->ports[i].link.name, name))
			return true;
	return false;
}

void request_allow_missing(struct request *request, const char *name)
{
	struct link link = { .ifindex = FP_MISSING_IFINDEX, .mtu = UINT16_MAX };

	if (request->port_count == FP_MAX_PORTS || !name[0] || strlen(name) >= sizeof(link.name) ||
	    has_port_named(request, name) || link_by_name(name, &link) != -ENODEV)
		return;
	COPY_TEXT(link.name, name);
	request->ports[request->port_count++] = (struct port_request){ .link = link };
}

/* Sizes an instance for the request. One that is already pinned may have more room. */
static struct instance *instance_for(const char *root, const struct request *request,
				     uint32_t usual_paths)
{
	uint32_t paths = request->settings.max_paths;
	struct instance *instance = instance_new(
		root,
		paths ? paths : MIN(MAX(path_table_capacity(request), usual_paths), FP_MAX_PATHS));

	instance->maps.flow_capacity = collector_table_capacity(&request->collection);
	instance->maps.has_traces = trace_table_count(request);
	return instance;
}

static int create(struct instance *instance)
{
	int err = instance_create_maps(instance);

	return err ? err : instance_pin(instance);
}

/* Opens the manifest. Returns -ENOENT if nothing is pinned, or only a killed command's remains. */
static int reopen(struct instance *instance)
{
	int err = instance_open_manifest(instance);

	if (!err && !instance->maps.manifest->magic)
		err = instance_adopt_maps(instance->root);
	if (err)
		return err;
	if (!instance_is_local(instance))
		return fail_elsewhere(instance->root, "give this one a --pin-root of its own");
	if (!instance->maps.manifest->complete) {
		err = instance_dismantle(instance);
		if (!err)
			err = pin_root_clear(instance->root);
		return err ? err : -ENOENT;
	}
	/* instance_open_maps() explains why a newer layout is refused. */
	if (instance->maps.manifest->layout_version > FP_LAYOUT_VERSION)
		return instance_open_maps(instance);
	return 0;
}

static void choose_clocks(const struct instance *instance, struct request *request)
{
	for (size_t i = 0; request->settings.nic_clock && i < request->port_count; i++) {
		struct port_request *port = &request->ports[i];
		const char *why_not = NULL;

		if (port_is_missing(port))
			continue;
		if (hook_find(instance, port->link.ifindex)->device_bound)
			port->clock = nic_clock(&port->link, &why_not);
		else
			why_not =
				"that takes Linux 6.3, native XDP with no other program, and --clock nic at the first attach";
		if (why_not)
			notice("probes on %s are timed in software, not by the NIC: %s",
			       port->link.name, why_not);
	}
}

static bool is_requested(const struct request *request, uint32_t ifindex)
{
	for (size_t i = 0; i < request->port_count; i++)
		if (request->ports[i].link.ifindex == ifindex)
			return true;
	return false;
}

static int remove_unused(struct instance *instance, const struct request *request)
{
	int err = request->path_count ? 0 : pacer_remove(instance);
	struct link link;

	for_each_hook(hook, instance) {
		if (err || is_requested(request, hook->ifindex))
			continue;
		if (hook_is_in_driver(hook) && !link_by_index(hook->ifindex, &link))
			hook_warn_of_reset(&link, "removing native XDP");
		err = hook_remove(instance, hook);
	}
	return err;
}

static void take_back(struct instance *instance, const struct undo *undo)
{
	CLEANUP(hook_programs_close) struct hook_programs programs = {};

	for_each_hook(hook, instance) {
		const struct fp_hook *before =
			&undo->manifest.hooks[hook - instance->maps.manifest->hooks];

		if (!before->ifindex)
			hook_remove(instance, hook);
		else if (hook->flags != before->flags)
			hook_set_extras(instance, &programs, hook, before->flags & FP_HOOK_EGRESS,
					before->flags & FP_HOOK_MADE_PROMISCUOUS);
	}
	if (undo->had_pacer)
		pacer_build(instance, undo->interval_ns, undo->cpu);
	else
		pacer_remove(instance);
}

/* An attach states the whole configuration, which is easy to forget. */
static void announce_losses(const struct instance *instance, const struct request *request)
{
	const struct fp_config *config = instance->maps.config;

	if (config->pacer_ifindex && !request->path_count)
		notice("probing stops, and its history is dropped, because no topology or plan was given");
	if (instance->maps.reflector->window_limit && !reflection_is_on(&request->reflection))
		notice("the reflector stops, because --reflect was not given");
	if (instance->maps.collector->sflow.count && !request->collection.sflow.count)
		notice("sFlow is no longer decoded, because --sflow was not given");
	if (instance->maps.collector->mirror.count && !request->collection.mirror.count)
		notice("mirrors are no longer decoded, because --mirror was not given");
	for (const struct fp_port *port = config->ports; port < config->ports + FP_MAX_PORTS;
	     port++)
		if (port->ifindex && !has_port_named(request, port->name))
			notice("%s is no longer attached", port->name);
}

static void note_reset(const struct instance *instance, struct port_request *port,
		       const struct link *link)
{
	struct fp_port *stored = instance->maps.config->ports;

	port->lost_its_hook = true;
	for (size_t i = 0; i < FP_MAX_PORTS; i++)
		if (stored[i].ifindex == link->ifindex)
			stored[i].carrier_changes +=
				link->carrier_changes - port->link.carrier_changes;
}

/*
 * Waits for the ports that XDP has reset, so that our own flap is not counted against their links.
 */
static void await_carriers(const struct instance *instance, struct request *request)
{
	uint64_t deadline_ns = monotonic_ns() + CARRIER_LIMIT_NS;

	for (size_t i = 0; i < request->port_count; i++) {
		struct port_request *port = &request->ports[i];
		const struct fp_hook *hook = hook_find(instance, port->link.ifindex);
		struct link link = port->link;

		if (!hook || !port->link.carrier)
			continue;
		while (!link_by_index(hook->ifindex, &link) && !link.carrier &&
		       monotonic_ns() < deadline_ns)
			sleep_ns(CARRIER_POLL_NS);
		if (!link.carrier)
			notice("%s lost its carrier while it was being attached, and has not got it back",
			       link.name);
		if (link.carrier_changes != port->link.carrier_changes)
			note_reset(instance, port, &link);
		port->link = link;
	}
}

/*
 * The order is the point: all that can fail comes before a NIC is touched or the settings change.
 */
static int apply(struct instance *instance, struct request *request, struct hook_plan *plan)
{
	const struct fp_config *config = instance->maps.config;
	struct undo undo = {
		.manifest = *instance->maps.manifest,
		.had_pacer = config->pacer_ifindex,
		.interval_ns = config->interval_ns,
		.cpu = config->pacer_cpu,
	};
	int err = hook_plan_load(instance, plan);

	if (!err && request->path_count) {
		err = pacer_build(instance, request->settings.interval_ns, request->settings.cpu);
		if (!err)
			err = pacer_start(instance);
	}
	if (!err)
		err = pacer_hold(instance);
	if (!err)
		err = hook_plan_apply(instance, plan);
	if (err) {
		take_back(instance, &undo);
		pacer_release(instance);
		return err;
	}
	await_carriers(instance, request);
	announce_losses(instance, request);
	choose_clocks(instance, request);
	configure(instance, request);
	gateway_table_write(instance, request);
	pacer_release(instance);
	instance->maps.manifest->complete = true;
	return remove_unused(instance, request);
}

static int attach_afresh(const char *root, struct request *request)
{
	AUTO_INSTANCE struct instance *instance = instance_for(root, request, FP_DEFAULT_PATHS);
	CLEANUP(hook_plan_close) struct hook_plan plan = {};
	int err = create(instance);

	if (!err)
		err = hook_plan_make(instance, request, &plan);
	if (!err)
		err = apply(instance, request, &plan);
	if (err && (!instance->maps.manifest || !instance_dismantle(instance)) &&
	    !pin_root_clear(root))
		pin_root_remove(root);
	return err;
}

static int attach_locked(const char *root, struct request *request)
{
	AUTO_INSTANCE struct instance *instance = instance_for(root, request, 1);
	CLEANUP(hook_plan_close) struct hook_plan plan = {};
	int err = reopen(instance);

	if (err == -ENOENT) {
		instance_close(&instance);
		return attach_afresh(root, request);
	}
	if (!err)
		err = hook_plan_make(instance, request, &plan);
	if (!err)
		err = instance_renew(instance, !request->settings.mode);
	return err ? err : apply(instance, request, &plan);
}

static int check_some_port_exists(const struct request *request)
{
	for (size_t i = 0; i < request->port_count; i++)
		if (!port_is_missing(&request->ports[i]))
			return 0;
	return fail_system(
		-ENODEV,
		"there is no interface %s in this network namespace, nor any other of the node's ports",
		request->ports[0].link.name);
}

int attach(const char *root, struct request *request)
{
	AUTO_FREE union fp_addr *own = NULL;
	int err = privilege_check("attach"), lock;

	if (!err && request->port_count)
		err = check_some_port_exists(request);
	if (!err && reflection_is_on(&request->reflection))
		err = addresses_list(0, &own, &request->reflection.own_count);
	if (!err)
		err = configure_check(request, request->settings.max_paths ?
						       request->settings.max_paths :
						       FP_MAX_PATHS);
	if (err)
		return err;
	request->reflection.own = own;
	request->tai_offset_ns = tai_offset_ns();
	priorities_choose(request);
	on_link_peers_find(request);
	gateways_find(request->ports, request->port_count);
	on_link_peers_stand_in(request);
	routers_ask(request->ports, request->port_count);
	lock = pin_root_lock(root, LOCK_EX, true);
	if (lock < 0)
		return lock;
	notices_defer();
	err = attach_locked(root, request);
	close(lock);
	notices_flush();
	return err;
}
