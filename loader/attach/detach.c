// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/attach/detach.h"

#include <sys/file.h>

#include "loader/attach/orphan.h"
#include "loader/attach/pacer.h"
#include "loader/instance/pin_root.h"

int fail_elsewhere(const char *root, const char *cure)
{
	return fail_system(-EXDEV, "%s was attached in another network namespace; %s", root, cure);
}

/* The pacer goes first, so that no probe is sent that nothing would receive. */
int instance_dismantle(struct instance *instance)
{
	int err;

	instance->maps.manifest->complete = false;
	err = pacer_remove(instance);
	/* This turns off an XDP program that is out of reach, on a port in another namespace. */
	instance->maps.manifest->generation++;
	for_each_hook(hook, instance)
		if (!err)
			err = hook_remove(instance, hook);
	return err;
}

static void announce(const struct instance *instance, bool force)
{
	struct link link;

	for_each_hook(hook, instance) {
		if (!hook_is_in_driver(hook))
			continue;
		if (!link_by_index(hook->ifindex, &link))
			hook_warn_of_reset(&link, "removing native XDP");
		else if (!force)
			notice("interface %u is gone; if it comes back with our XDP program, `attach` or `detach --force` removes that",
			       hook->ifindex);
	}
}

/* Returns -ENOENT, and records no error, if nothing is pinned. */
static int remove_instance(struct instance *instance, bool force)
{
	int err = instance_open_manifest(instance);

	if (err)
		return err;
	if (instance_is_local(instance) || !instance->maps.manifest->magic) {
		announce(instance, force);
		err = instance_dismantle(instance);
	} else if (!force) {
		err = fail_elsewhere(
			instance->root,
			"run `detach` there, or with --force if that namespace is gone");
	}
	if (err)
		return err;
	instance->maps.manifest->complete = false;
	return pin_root_clear(instance->root);
}

static bool warn_and_remove(const struct link *link, const void *context)
{
	hook_warn_of_reset(link, "removing native XDP");
	return false;
}

static int handle_orphans(const char *root, bool force, bool *found)
{
	AUTO_ORPHANS struct orphan *orphans = orphans_find(root);
	AUTO_FREE char *parts = orphans_describe(orphans);

	if (!orphans)
		return 0;
	if (!force && !*found)
		return fail_system(-EEXIST, "nothing is pinned at %s, but " ORPHANS_TEXT, root,
				   parts);
	*found = true;
	if (!force) {
		notice(ORPHANS_TEXT, parts);
		return 0;
	}
	notice("removing what an earlier instance left behind: %s", parts);
	return orphans_remove(orphans, warn_and_remove, NULL);
}

static int detach_locked(struct instance *instance, bool force, bool *found)
{
	int err = instance->lock_fd < 0 ? -ENOENT : remove_instance(instance, force);

	*found = err != -ENOENT;
	if (!err || err == -ENOENT)
		err = handle_orphans(instance->root, force, found);
	/* Without the lock, an empty folder may be one that an `attach` has just made. */
	if (instance->lock_fd >= 0)
		pin_root_remove(instance->root);
	return err;
}

int detach(const char *root, bool force)
{
	AUTO_INSTANCE struct instance *instance = instance_new(root, 0);
	int err = privilege_check("detach");
	bool found;

	if (err)
		return err;
	instance->lock_fd = pin_root_lock(root, LOCK_EX, false);
	if (instance->lock_fd < 0 && instance->lock_fd != -ENOENT)
		return instance->lock_fd;
	notices_defer();
	err = detach_locked(instance, force, &found);
	instance_close(&instance);
	notices_flush();
	return err ? err : !found;
}
