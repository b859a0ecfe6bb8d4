// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/attach/attach.h"

#include <string.h>
#include <sys/file.h>

#include "loader/attach/hook.h"
#include "loader/attach/pacer.h"
#include "loader/attach/renew.h"
#include "loader/instance/collector_table.h"
#include "loader/instance/objects.h"
#include "loader/instance/path_table.h"
#include "loader/instance/pin_root.h"
#include "loader/net/gateway.h"
#include "loader/net/nic_clock.h"
#include "loader/net/route.h"

/* What a failed attach has to take back. */
struct undo {
	struct fp_hook *hooks[FP_MAX_PORTS];
	size_t hook_count;
	struct fp_manifest manifest;
	bool had_pacer;
	uint64_t interval_ns;
	int cpu;
};

int request_add_port(struct request *request, const char *name)
{
	struct port_request port = {};
	int err = link_by_name(name, &port.link);

	if (err == -ENODEV)
		return fail_system(
			err,
			"there is no interface %s in this network namespace; `ip link` lists them, and a host's ports in the topology must have those names",
			name);
	if (err)
		return fail_system(err, "cannot look up interface %s: %s", name, strerror(-err));
	if (!port.link.ethernet)
		return fail_input("%s is not an Ethernet interface", name);
	for (size_t i = 0; i < request->port_count; i++)
		if (request->ports[i].link.ifindex == port.link.ifindex)
			return (int)i;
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

/* The pacer goes first, so that no probe is sent that nothing would receive. */
static int dismantle(struct instance *instance)
{
	struct fp_manifest *manifest = instance->maps.manifest;
	int err;

	manifest->complete = false;
	err = pacer_remove(instance);
	for (size_t i = 0; i < ARRAY_SIZE(manifest->hooks) && !err; i++)
		if (manifest->hooks[i].ifindex)
			err = hook_remove(instance, &manifest->hooks[i]);
	return err;
}

static int fail_elsewhere(const char *root, const char *cure)
{
	return fail_system(-EXDEV, "%s was attached in another network namespace; %s", root, cure);
}

/* The least room that the request wants. An instance that is there already may have more. */
static struct instance *instance_for(const char *root, const struct request *request,
				     uint32_t usual_paths)
{
	uint32_t paths = request->settings.max_paths;
	struct instance *instance = instance_new(
		root,
		paths ? paths : MIN(MAX(path_table_capacity(request), usual_paths), FP_MAX_PATHS));

	instance->maps.flow_capacity = collector_table_capacity(&request->collection);
	return instance;
}

static int create(struct instance *instance)
{
	int err = instance_create_maps(instance);

	return err ? err : instance_pin(instance);
}

/* Opens what is pinned. Gives -ENOENT if there is nothing, or only the remains of a command. */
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
		err = dismantle(instance);
		if (!err)
			err = pin_root_clear(instance->root);
		return err ? err : -ENOENT;
	}
	/* That refuses a layout which is newer. */
	if (instance->maps.manifest->layout_version > FP_LAYOUT_VERSION)
		return instance_open_maps(instance);
	return instance_renew(instance);
}

static int add_hooks(struct instance *instance, struct request *request, struct undo *undo)
{
	CLEANUP(hook_programs_close) struct hook_programs programs = {};
	int err = 0;

	for (size_t i = 0; i < request->port_count && !err; i++) {
		const struct link *link = &request->ports[i].link;
		struct fp_hook *hook = hook_find(instance, link->ifindex);
		enum fp_hook_mode mode = request->settings.mode;

		/* Attaching XDP interrupts traffic on some NICs: leave what works alone. */
		if (hook_state(instance, hook) != HOOK_MISSING) {
			if (mode && mode != hook->mode)
				err = fail_input(
					"%s is attached in %s mode; to change that, run `fabprobe detach` first",
					link->name, hook_mode_name(hook->mode));
			continue;
		}
		/* The pacer waits from here, so that its losses can be told from later ones. */
		request->ports[i].lost_its_hook = hook;
		if (hook && pacer_hold(instance))
			return -ETIMEDOUT;
		if (!hook)
			hook = hook_find(instance, 0);
		if (!hook)
			return fail_system(
				-ENOSPC,
				"too many interfaces are on record; run `fabprobe detach` first");
		if (hook_adopt(instance, link, hook))
			continue;
		undo->hooks[undo->hook_count++] = hook;
		err = hook_add(instance, &programs, link, &request->settings, hook);
	}
	return err;
}

static int add_extras(struct instance *instance, const struct request *request)
{
	CLEANUP(hook_programs_close) struct hook_programs programs = {};
	int err = 0;

	for (size_t i = 0; i < request->port_count && !err; i++)
		err = hook_set_extras(
			instance, &programs, hook_find(instance, request->ports[i].link.ifindex),
			request->settings.samples_sent, request->ports[i].promiscuous);
	return err;
}

static void choose_clocks(const struct instance *instance, struct request *request)
{
	for (size_t i = 0; request->settings.nic_clock && i < request->port_count; i++) {
		struct port_request *port = &request->ports[i];
		const char *why_not = NULL;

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
	struct fp_manifest *manifest = instance->maps.manifest;
	int err = request->path_count ? 0 : pacer_remove(instance);

	for (size_t i = 0; i < ARRAY_SIZE(manifest->hooks) && !err; i++)
		if (manifest->hooks[i].ifindex &&
		    !is_requested(request, manifest->hooks[i].ifindex))
			err = hook_remove(instance, &manifest->hooks[i]);
	return err;
}

static void take_back(struct instance *instance, const struct undo *undo)
{
	CLEANUP(hook_programs_close) struct hook_programs programs = {};

	for (size_t i = 0; i < undo->hook_count; i++)
		hook_remove(instance, undo->hooks[i]);
	for (size_t i = 0; i < ARRAY_SIZE(undo->manifest.hooks); i++) {
		struct fp_hook *hook = &instance->maps.manifest->hooks[i];
		uint32_t flags = undo->manifest.hooks[i].flags;

		if (hook->ifindex && hook->flags != flags)
			hook_set_extras(instance, &programs, hook, flags & FP_HOOK_EGRESS,
					flags & FP_HOOK_MADE_PROMISCUOUS);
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
		if (port->ifindex && !is_requested(request, port->ifindex))
			notice("%s is no longer attached", port->name);
}

/* All that can fail comes before the maps change. */
static int apply(struct instance *instance, struct request *request)
{
	const struct fp_config *config = instance->maps.config;
	struct undo undo = {
		.manifest = *instance->maps.manifest,
		.had_pacer = config->pacer_ifindex,
		.interval_ns = config->interval_ns,
		.cpu = config->pacer_cpu,
	};
	int err = add_hooks(instance, request, &undo);

	if (!err)
		err = add_extras(instance, request);
	if (!err && request->path_count) {
		err = pacer_build(instance, request->settings.interval_ns, request->settings.cpu);
		if (!err)
			err = pacer_start(instance);
	}
	if (!err)
		err = pacer_hold(instance);
	if (err) {
		take_back(instance, &undo);
		pacer_release(instance);
		return err;
	}
	announce_losses(instance, request);
	choose_clocks(instance, request);
	configure(instance, request);
	pacer_release(instance);
	instance->maps.manifest->complete = true;
	return remove_unused(instance, request);
}

static int attach_locked(const char *root, struct request *request)
{
	AUTO_INSTANCE struct instance *instance = instance_for(root, request, 1);
	int err = reopen(instance);

	if (err != -ENOENT)
		return err ? err : apply(instance, request);

	instance_close(&instance);
	instance = instance_for(root, request, FP_DEFAULT_PATHS);
	err = create(instance);
	if (!err)
		err = apply(instance, request);
	if (err && (!instance->maps.manifest || !dismantle(instance)) && !pin_root_clear(root))
		pin_root_remove(root);
	return err;
}

int attach(const char *root, struct request *request)
{
	AUTO_CLOSE int lock = -1;
	AUTO_FREE union fp_addr *own = NULL;
	int err = privilege_check("attach");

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
	lock = pin_root_lock(root, LOCK_EX, true);
	if (lock < 0)
		return lock;
	gateways_find(request->ports, request->port_count);
	routers_ask(request->ports, request->port_count);
	return attach_locked(root, request);
}

int detach(const char *root, bool force)
{
	AUTO_INSTANCE struct instance *instance = instance_new(root, 0);
	int err = privilege_check("detach");

	if (err)
		return err;
	err = instance->lock_fd = pin_root_lock(root, LOCK_EX, false);
	if (err >= 0)
		err = instance_open_manifest(instance);
	/* Without the lock, an empty folder may be one that an `attach` has just made. */
	if (err == -ENOENT && instance->lock_fd >= 0)
		pin_root_remove(root);
	if (err)
		return err == -ENOENT ? 1 : err;

	if (instance_is_local(instance) || !instance->maps.manifest->magic)
		err = dismantle(instance);
	else if (!force)
		err = fail_elsewhere(
			root, "run `detach` there, or with --force if that namespace is gone");
	if (err)
		return err;
	instance->maps.manifest->complete = false;
	err = pin_root_clear(root);
	pin_root_remove(root);
	return err;
}
