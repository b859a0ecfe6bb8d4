// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/attach/renew.h"

#include <bpf/bpf.h>
#include <stdio.h>
#include <string.h>

#include "loader/attach/hook_renew.h"
#include "loader/attach/pacer.h"
#include "loader/base/clock.h"
#include "loader/instance/migrate.h"
#include "loader/instance/objects.h"
#include "loader/instance/pin_root.h"

/* Time for probes in flight to return to the old maps. Any that do not are forgotten, not lost. */
#define DRAIN_NS (2 * FP_NS_PER_MS)

struct renewal {
	struct instance *instance;
	bool may_change_mode;
	int old_fds[MAP_COUNT]; /* of the maps that are being replaced */
	uint32_t old_entries[MAP_COUNT];
	bool fresh[MAP_COUNT];
};

static void renewal_close(struct renewal *self)
{
	for (enum map_id id = 0; id < MAP_COUNT; id++)
		close_fd(&self->old_fds[id]);
}

/* Tables never shrink. */
static void open_old_maps(struct renewal *self)
{
	struct fp_maps *maps = &self->instance->maps;

	for (enum map_id id = 0; id < MAP_COUNT; id++) {
		AUTO_FREE char *path = xasprintf("%s/%s", self->instance->root, map_name(id));
		struct bpf_map_info info = {};
		uint32_t info_len = sizeof(info);

		self->old_fds[id] = id == MAP_manifest ? -1 : bpf_obj_get(path);
		if (self->old_fds[id] >= 0 &&
		    !bpf_obj_get_info_by_fd(self->old_fds[id], &info, &info_len))
			self->old_entries[id] = info.max_entries;
	}
	maps->path_capacity = MAX(maps->path_capacity, self->old_entries[MAP_paths]);
	maps->has_traces |= self->old_entries[MAP_traces] > 1;
	maps->flow_capacity =
		MAX(maps->flow_capacity, flow_capacity_of(self->old_entries[MAP_trails]));
}

/* Returns whether any map is to be made anew. */
static bool keep_what_fits(struct renewal *self)
{
	struct instance *instance = self->instance;
	bool any = false;

	for (enum map_id id = MAP_manifest + 1; id < MAP_COUNT; id++) {
		self->fresh[id] = instance->maps.manifest->layout_version != FP_LAYOUT_VERSION ||
				  self->old_entries[id] != instance_entries(instance, id);
		if (!self->fresh[id])
			instance->fds[id] = TAKE(self->old_fds[id], -1);
		any |= self->fresh[id];
	}
	return any;
}

static bool belongs_to_pacer(enum map_id id)
{
	return map_is_per_path(id) || id == MAP_traces || id == MAP_feed || id == MAP_events;
}

/* A hash table of another size starts empty. The log of incasts is put in order afterwards. */
static int migrate(const struct renewal *self, bool of_pacer)
{
	int err = 0;

	for (enum map_id id = 0; id < MAP_rings && !err; id++)
		if (self->old_fds[id] >= 0 && belongs_to_pacer(id) == of_pacer &&
		    (of_pacer || id == MAP_incasts ||
		     self->old_entries[id] == instance_entries(self->instance, id)))
			err = map_migrate(self->old_fds[id], self->instance->fds[id]);
	return err;
}

/* Resets state that held only in the old maps, at the moment when they were copied. */
static void tidy(const struct renewal *self)
{
	struct fp_maps *maps = &self->instance->maps;

	for (uint32_t i = 0; self->fresh[MAP_incasts] && i < self->old_entries[MAP_incasts]; i++) {
		struct fp_incast *place =
			&maps->incasts[maps->incasts[i].id % fp_entries(maps, incasts)];

		if (maps->incasts[i].id && place != &maps->incasts[i]) {
			*place = maps->incasts[i];
			maps->incasts[i].id = 0;
		}
	}
	for (uint32_t i = 0; self->fresh[MAP_egresses] &&
			     self->old_entries[MAP_egresses] == fp_entries(maps, egresses) &&
			     i < fp_entries(maps, egresses);
	     i++)
		maps->egresses[i].locked = 0;
	if (self->fresh[MAP_pacer])
		maps->pacer->owner = FP_PACER_FREE;
	if (self->old_entries[MAP_flows] != fp_entries(maps, flows))
		notice("the tables of flows and switch ports have grown, and start empty");
	maps->config->flow_capacity = maps->flow_capacity;
}

static int move_pacer(const struct renewal *self)
{
	struct instance *instance = self->instance;
	const struct fp_config *config = instance->maps.config;
	int err = self->fresh[MAP_states] ? pacer_hold(instance) : 0;

	if (!err && config->pacer_ifindex)
		err = pacer_build(instance, config->interval_ns, config->pacer_cpu);
	if (err || !self->fresh[MAP_states])
		return err;
	sleep_ns(DRAIN_NS);
	err = migrate(self, true);
	if (self->fresh[MAP_feed])
		memset(instance->maps.feed->leases, 0, sizeof(instance->maps.feed->leases));
	for (uint32_t slot = 0; slot < instance->maps.path_capacity; slot++)
		path_forget_flights(&instance->maps.states[slot]);
	return err;
}

static int repin(const struct renewal *self)
{
	AUTO_FREE char *spare = xasprintf("%s/fp_new", self->instance->root);

	for (enum map_id id = 0; id < MAP_COUNT; id++) {
		AUTO_FREE char *path = xasprintf("%s/%s", self->instance->root, map_name(id));

		if (self->fresh[id] &&
		    (bpf_obj_pin(self->instance->fds[id], spare) || rename(spare, path)))
			return fail_errno("cannot pin %s", path);
	}
	return 0;
}

/* If this is killed, the manifest is incomplete, and the next `attach` starts afresh. */
static int switch_over(const struct renewal *self, struct hook_programs *programs)
{
	struct fp_manifest *manifest = self->instance->maps.manifest;
	int err;

	manifest->complete = false;
	pin_root_forget_programs(self->instance->root);
	err = move_pacer(self);
	/* The driver may reset a port, and what that loses is not the fabric's loss. */
	if (!err)
		err = pacer_hold(self->instance);
	if (!err)
		err = hooks_renew(self->instance, programs, self->may_change_mode);
	if (!err)
		err = repin(self);
	if (err)
		return err;
	manifest->layout_version = FP_LAYOUT_VERSION;
	manifest->build_id = objects_build_id();
	manifest->complete = true;
	return 0;
}

int instance_renew(struct instance *instance, bool may_change_mode)
{
	CLEANUP(renewal_close)
	struct renewal self = { .instance = instance, .may_change_mode = may_change_mode };
	CLEANUP(hook_programs_close) struct hook_programs programs = {};
	bool needed;
	int err;

	open_old_maps(&self);
	needed = keep_what_fits(&self) || instance->maps.manifest->build_id != objects_build_id();
	err = instance_complete_maps(instance);
	if (err || !needed)
		return err;
	/* All that is likely to fail comes before anything changes. */
	err = hooks_prepare_renewal(instance, &programs);
	if (!err)
		err = migrate(&self, false);
	if (err)
		return err;
	tidy(&self);
	return switch_over(&self, &programs);
}
