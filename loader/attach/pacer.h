/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The pacer's plumbing: a private veth pair, its qdisc and its program (see kern/pacer.bpf.c). */
#pragma once

#include "loader/instance/instance.h"

/* The pair is named PREFIX<id>q and PREFIX<id>t, after the id of the manifest. */
#define PACER_PREFIX "fabp"

/* The least that IPv6 allows. An MTU over the qdisc's bucket makes it warn in the kernel's log. */
#define PACER_MTU 1280

/* Creates whatever is missing and applies the interval and CPU. Sends nothing by itself. */
int pacer_build(struct instance *instance, uint64_t interval_ns, int cpu);
/* Seeds a token unless one is going round, and waits to see it do so. */
int pacer_start(const struct instance *instance);
/* Deletes the veth pair. Needs only the manifest. */
int pacer_remove(struct instance *instance);

/* Returns the pin root that a pacer interface's alias names, which the caller frees, or NULL. */
char *pacer_pin_root(const char *interface);
/* Names an IPv6 setting that has been changed, so that a lost token is not replaced; or NULL. */
const char *pacer_changed_seed_setting(const struct instance *instance);

/* Keeps ticks from sending, so that the paths can be rewritten. Probes in flight do not age. */
int pacer_hold(struct instance *instance);
void pacer_release(struct instance *instance);
