// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/attach/orphan.h"

#include <bpf/bpf.h>
#include <net/if.h>

#include "loader/attach/pacer.h"
#include "loader/attach/xdp.h"
#include "loader/net/program.h"

/* Returns a descriptor of the program's map of that name, or -ENOENT. */
static int open_map(const struct program *program, enum map_id id)
{
	for (size_t i = 0; i < program->map_count; i++) {
		AUTO_CLOSE int fd = bpf_map_get_fd_by_id(program->map_ids[i]);
		struct bpf_map_info info = {};
		uint32_t info_len = sizeof(info);

		if (fd >= 0 && !bpf_obj_get_info_by_fd(fd, &info, &info_len) &&
		    !strcmp(info.name, map_name(id)))
			return TAKE(fd, -1);
	}
	return -ENOENT;
}

static uint32_t pinned_manifest_id(const char *root)
{
	AUTO_FREE char *path = xasprintf("%s/%s", root, map_name(MAP_manifest));
	AUTO_CLOSE int fd = bpf_obj_get(path);
	struct bpf_map_info info = {};
	uint32_t info_len = sizeof(info);

	return fd < 0 || bpf_obj_get_info_by_fd(fd, &info, &info_len) ? 0 : info.id;
}

static bool has_manifest_pin(const char *root)
{
	AUTO_FREE char *path = xasprintf("%s/%s", root, map_name(MAP_manifest));

	return !access(path, F_OK) || errno != ENOENT;
}

static bool same_folder(const char *a, const char *b)
{
	size_t len = strlen(a);

	while (len > 1 && a[len - 1] == '/')
		len--;
	/* A relative name says nothing without the working directory that went with it. */
	return a[0] == '/' && !strncmp(a, b, len) && !b[len + strspn(b + len, "/")];
}

/* The pacer's alias names the pin root in every release, and the settings do from layout 2 on. */
static bool was_pinned_at(const struct orphan *orphan, const struct program *program,
			  const char *root)
{
	const struct fp_manifest *manifest = orphan->instance->maps.manifest;
	AUTO_FREE char *aliased = pacer_pin_root(manifest->pacer_ifname);
	AUTO_FREE struct fp_config *config = xcalloc(1, sizeof(*config));
	AUTO_CLOSE int fd = open_map(program, MAP_config);
	struct bpf_map_info info = {};
	uint32_t info_len = sizeof(info), key = 0;

	if (aliased && same_folder(aliased, root))
		return true;
	return manifest->layout_version == FP_LAYOUT_VERSION && fd >= 0 &&
	       !bpf_obj_get_info_by_fd(fd, &info, &info_len) &&
	       info.value_size == sizeof(*config) && !bpf_map_lookup_elem(fd, &key, config) &&
	       same_folder(config->pin_root, root);
}

static bool was_detached(const struct instance *instance)
{
	for_each_hook(hook, instance)
		return false;
	return !instance->maps.manifest->complete;
}

static void add_hook(struct orphan *orphan, const struct fp_hook *hook)
{
	struct link link;

	if (orphan->hook_count == FP_MAX_HOOKS || link_by_index(hook->ifindex, &link))
		return;
	orphan->hooks[orphan->hook_count++] = *hook;
	if (hook_state(orphan->instance, hook) != HOOK_MISSING ||
	    (orphan->lost_its_xdp && xdp_has_bare_dispatcher(hook->ifindex)))
		text_list_add(&orphan->description, "a program on %s", link.name);
}

static void find_parts(struct orphan *orphan)
{
	const struct instance *instance = orphan->instance;
	struct if_nameindex *all = if_nameindex();
	struct link pacer;

	if (!link_by_name(instance->maps.manifest->pacer_ifname, &pacer))
		text_list_add(&orphan->description, "the pacer %s", pacer.name);
	for_each_hook(hook, instance)
		add_hook(orphan, hook);
	/* A port that has been in another namespace keeps its XDP, and may have a new index. */
	for (const struct if_nameindex *each = all; each && each->if_index; each++) {
		struct fp_hook hook = { .ifindex = each->if_index,
					.mode = xdp_mode(each->if_index) };

		if (hook.mode && !hook_find(instance, hook.ifindex) &&
		    hook_state(instance, &hook) != HOOK_MISSING)
			add_hook(orphan, &hook);
	}
	if (all)
		if_freenameindex(all);
}

static struct orphan *owner_of(struct orphan *known, const struct program *program)
{
	while (known && !program_uses_map(program, known->instance->maps.manifest->id))
		known = known->next;
	return known;
}

/* Returns the program's instance if that is an orphan, or else NULL. */
static struct orphan *orphan_new(const struct program *program, const char *root)
{
	AUTO_ORPHANS struct orphan *orphan = xcalloc(1, sizeof(*orphan));
	int fd = open_map(program, MAP_manifest);

	orphan->instance = instance_new(NULL, 0);
	orphan->lost_its_xdp = true;
	if (fd < 0 || instance_use_manifest(orphan->instance, fd) ||
	    !instance_is_local(orphan->instance) ||
	    !(was_detached(orphan->instance) || was_pinned_at(orphan, program, root)))
		return NULL;
	return TAKE(orphan, NULL);
}

static bool is_known(const struct orphan *known, uint32_t id)
{
	while (known && known->instance->maps.manifest->id != id)
		known = known->next;
	return known;
}

/* The pacer of release 0.1.0 does not hold its manifest, so it may be all that is left. */
static void add_lone_pacers(const char *root, uint32_t live_id, struct orphan **orphans)
{
	struct if_nameindex *all = if_nameindex();

	for (const struct if_nameindex *each = all; each && each->if_index; each++) {
		bool is_pacer = !strncmp(each->if_name, PACER_PREFIX, strlen(PACER_PREFIX));
		AUTO_FREE char *aliased = is_pacer ? pacer_pin_root(each->if_name) : NULL;
		uint32_t id = aliased ? strtoul(each->if_name + strlen(PACER_PREFIX), NULL, 10) : 0;
		struct orphan *orphan;

		if (!id || id == live_id || !same_folder(aliased, root) || is_known(*orphans, id))
			continue;
		orphan = xcalloc(1, sizeof(*orphan));
		orphan->instance = instance_new(NULL, 0);
		orphan->instance->maps.manifest = orphan->stand_in =
			xcalloc(1, sizeof(*orphan->stand_in));
		orphan->stand_in->id = id;
		COPY_TEXT(orphan->stand_in->pacer_ifname, each->if_name);
		text_list_add(&orphan->description, "the pacer %s", each->if_name);
		orphan->next = TAKE(*orphans, orphan);
	}
	if (all)
		if_freenameindex(all);
}

struct orphan *orphans_find(const char *root)
{
	uint32_t live_id = pinned_manifest_id(root);
	AUTO_ORPHANS struct orphan *candidates = NULL;
	struct orphan *found = NULL, *orphan;
	bool had_error = error_message();
	struct program program;

	for (uint32_t id = 0; !bpf_prog_get_next_id(id, &id);) {
		if (program_by_id(id, &program) || !program_is_fabprobes(&program) ||
		    program_uses_map(&program, live_id))
			continue;
		orphan = owner_of(candidates, &program);
		if (!orphan && (orphan = orphan_new(&program, root)))
			orphan->next = TAKE(candidates, orphan);
		if (orphan && program.type != BPF_PROG_TYPE_SCHED_CLS)
			orphan->lost_its_xdp = false;
	}
	/* The programs of an instance that has just been detached linger, attached to nothing. */
	while ((orphan = candidates)) {
		candidates = TAKE(orphan->next, NULL);
		find_parts(orphan);
		if (orphan->description)
			orphan->next = TAKE(found, orphan);
		else
			orphans_free(&orphan);
	}
	/* A caller that may not open the pins cannot tell a live pacer from an orphan. */
	if (live_id || !has_manifest_pin(root))
		add_lone_pacers(root, live_id, &found);
	if (!had_error)
		error_clear();
	return found;
}

void orphans_free(struct orphan **orphans)
{
	while (*orphans) {
		AUTO_FREE struct orphan *orphan = *orphans;

		*orphans = orphan->next;
		instance_close(&orphan->instance);
		free(orphan->description);
		free(orphan->stand_in);
	}
}

char *orphans_describe(const struct orphan *orphans)
{
	char *list = NULL;

	for (const struct orphan *orphan = orphans; orphan; orphan = orphan->next)
		text_list_add(&list, "%s", orphan->description);
	return list;
}

static bool has_bare_dispatcher(const struct orphan *orphan, const struct fp_hook *hook)
{
	return orphan->lost_its_xdp && hook->mode != FP_HOOK_TC &&
	       xdp_has_bare_dispatcher(hook->ifindex);
}

enum hook_state orphans_xdp_state(const struct orphan *orphans, uint32_t ifindex)
{
	for (const struct orphan *orphan = orphans; orphan; orphan = orphan->next)
		for (size_t i = 0; i < orphan->hook_count; i++) {
			if (orphan->hooks[i].ifindex != ifindex)
				continue;
			if (has_bare_dispatcher(orphan, &orphan->hooks[i]))
				return HOOK_EXCLUSIVE;
			if (xdp_state(orphan->instance, ifindex) != HOOK_MISSING)
				return xdp_state(orphan->instance, ifindex);
		}
	return HOOK_MISSING;
}

static int remove_hook(struct orphan *orphan, struct fp_hook *hook, orphan_filter spare,
		       const void *context)
{
	struct link link;
	int err;

	if (!hook->ifindex || link_by_index(hook->ifindex, &link))
		return 0;
	err = hook_set_extras(orphan->instance, NULL, hook, false, false);
	if (err || (hook_is_in_driver(hook) && spare(&link, context)))
		return err;
	if (has_bare_dispatcher(orphan, hook))
		err = xdp_remove_bare_dispatcher(hook->ifindex);
	return err ? err : hook_remove(orphan->instance, hook);
}

int orphans_remove(struct orphan *orphans, orphan_filter spare, const void *context)
{
	int err = 0;

	for (struct orphan *orphan = orphans; orphan && !err; orphan = orphan->next) {
		struct fp_manifest *manifest = orphan->instance->maps.manifest;

		manifest->complete = false;
		manifest->generation++;
		err = pacer_remove(orphan->instance);
		for (size_t i = 0; i < orphan->hook_count && !err; i++)
			err = remove_hook(orphan, &orphan->hooks[i], spare, context);
		/* What is spared is found again, as the remains of a `detach`. */
		if (!err)
			memset(manifest->hooks, 0, sizeof(manifest->hooks));
	}
	return err;
}
