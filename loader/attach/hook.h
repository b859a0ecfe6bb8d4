/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What an instance puts on one interface: the receive program, on XDP or tc, and perhaps the egress
 * sampler and promiscuous mode. Each change is written to the manifest before it is made.
 */
#pragma once

#include "loader/instance/configure.h"
#include "loader/instance/instance.h"
#include "loader/instance/objects.h"
#include "loader/net/link.h"

/* Loops over the manifest's entries that are in use. */
#define for_each_hook(hook, instance)                                        \
	for (struct fp_hook *hook = (instance)->maps.manifest->hooks;        \
	     hook < (instance)->maps.manifest->hooks + FP_MAX_HOOKS; hook++) \
		if (hook->ifindex)

static inline bool port_is_missing(const struct port_request *port)
{
	return port->link.ifindex == FP_MISSING_IFINDEX;
}

/* Each object is loaded once, however many interfaces get it. Zero this to begin. */
struct hook_programs {
	struct bpf_object *xdp_object; /* libxdp loads it */
	struct xdp_program *xdp;
	struct bpf_object *direct_xdp_object; /* to replace a program that has the hook to itself */
	struct bpf_object *tc_object;
	struct bpf_object *egress_object;
	bool renewing; /* the programs belong to the next generation */
};

/* Loads an object unless that has been done, and returns its program's descriptor. */
int hook_program(const struct instance *instance, struct hook_programs *programs,
		 enum object_kind kind);
void hook_programs_close(struct hook_programs *programs);

enum hook_state {
	HOOK_MISSING,
	HOOK_EXCLUSIVE,
	HOOK_SHARED,  /* other programs can attach beside ours */
	HOOK_UNKNOWN, /* the caller lacks the privilege to look, or is in another namespace */
};

const char *hook_mode_name(enum fp_hook_mode mode);
const char *hook_state_name(enum hook_state state);

/* Returns the manifest's entry for an interface, or a free entry for 0, or NULL. */
struct fp_hook *hook_find(const struct instance *instance, uint32_t ifindex);
/* Whether our receive program is still on the interface. `hook` may be NULL. */
enum hook_state hook_state(const struct instance *instance, const struct fp_hook *hook);
/* Lists the XDP programs that are not the instance's, which may be NULL. The caller frees it. */
char *hook_others(const struct instance *instance, uint32_t ifindex);
/*
 * Lists other software's programs and filters that get packets before our receive program does, and
 * so can keep probes from it. Returns NULL if there are none. The caller frees the list.
 */
char *hook_programs_ahead(const struct instance *instance, const struct fp_hook *hook);
#define AHEAD_CURE \
	"run `fabprobe attach` again, which from Linux 6.6 moves ours ahead of tc programs; or make them pass probes on"

/* Attaches the receive program by tc, which never disturbs the port. */
int hook_add_tc(const struct instance *instance, struct hook_programs *programs,
		struct fp_hook *hook);
/* Notes the offloads that are on, so that hook_remove() can restore what XDP turns off. */
void hook_note_offloads(struct fp_hook *hook, const struct link *link);
/* Adds or removes the egress sampler and promiscuous mode. */
int hook_set_extras(const struct instance *instance, struct hook_programs *programs,
		    struct fp_hook *hook, bool egress, bool promiscuous);
/* Whether removing the hook goes through the driver, which resets the port. */
bool hook_is_in_driver(const struct fp_hook *hook);
/*
 * Undoes all that the entry records, and never removes another's program. Needs only the manifest.
 */
int hook_remove(const struct instance *instance, struct fp_hook *hook);

/* Warns that `action` may drop the port's carrier, if a job may be using the port. */
void hook_warn_of_reset(const struct link *link, const char *action);
