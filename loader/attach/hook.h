/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The receive program on an interface: XDP through libxdp, or tc ingress. */
#pragma once

#include "loader/instance/configure.h"
#include "loader/instance/instance.h"
#include "loader/net/link.h"

/* Loads each object once, however many interfaces get it. Zero it to begin. */
struct hook_programs {
	struct bpf_object *xdp_object;
	struct xdp_program *xdp;
	struct bpf_object *tc_object;
	struct bpf_object *egress_object;
	bool renewing; /* they are for the next generation */
};

void hook_programs_close(struct hook_programs *programs);

const char *hook_mode_name(enum fp_hook_mode mode);

/* Records our XDP program if it is on the interface already, as bpftool leaves it. Returns whether
 * it is. */
bool hook_adopt(const struct instance *instance, const struct link *link, struct fp_hook *hook);
/* Attaches in the settings' mode, or the best that works, and keeps `hook` true throughout. */
int hook_add(const struct instance *instance, struct hook_programs *programs,
	     const struct link *link, const struct settings *settings, struct fp_hook *hook);
/* Adds or removes the sampler of what is sent, and promiscuous mode. */
int hook_set_extras(const struct instance *instance, struct hook_programs *programs,
		    struct fp_hook *hook, bool egress, bool promiscuous);
/* Removes our program if it is there, and never anybody else's. Needs only the manifest. */
int hook_remove(const struct instance *instance, struct fp_hook *hook);

enum hook_state {
	HOOK_MISSING,
	HOOK_EXCLUSIVE,
	HOOK_SHARED,  /* others can attach beside it */
	HOOK_UNKNOWN, /* we may not look */
};

const char *hook_state_name(enum hook_state state);
enum hook_state hook_state(const struct instance *instance, const struct fp_hook *hook);
/* The manifest's entry for an interface, or for 0 a free one; NULL if there is none. */
struct fp_hook *hook_find(const struct instance *instance, uint32_t ifindex);
/* The XDP programs there that are not the instance's, which may be NULL; or NULL. The caller frees
 * it. */
char *hook_others(const struct instance *instance, uint32_t ifindex);

/* Zero it to begin. */
struct hook_renewal {
	struct hook_programs programs;
	struct bpf_object *direct; /* for hooks that we have to ourselves */
};

/* Has the kernel verify the programs for the instance's maps. Changes nothing. */
int hook_renewal_prepare(const struct instance *instance, struct hook_renewal *renewal);
/* Puts them in the place of the old ones. No packet is missed, or seen by both. */
int hook_renewal_finish(const struct instance *instance, struct hook_renewal *renewal);
void hook_renewal_close(struct hook_renewal *renewal);
