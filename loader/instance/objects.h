/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The BPF objects embedded in the command. */
#pragma once

#include "loader/base/base.h"

struct bpf_object;
struct instance;

enum object_kind {
	OBJECT_RX_XDP,
	OBJECT_RX_XDP_HW,
	OBJECT_RX_TC,
	OBJECT_TX_TC,
	OBJECT_PACER,
	OBJECT_LAB_SWITCH,
};

/* Opens without loading. The object uses the instance's maps, if there is one and it has them. */
int object_open(enum object_kind kind, const struct instance *instance, struct bpf_object **object);
int object_load(struct bpf_object *object);
/* Opens and loads. */
int object_start(enum object_kind kind, const struct instance *instance,
		 struct bpf_object **object);
/* Opens and loads OBJECT_RX_TC, with the verdicts that tcx needs. */
int object_start_tcx(const struct instance *instance, struct bpf_object **object);
/* Opens and loads OBJECT_RX_XDP_HW, bound to one interface. */
int object_start_bound(const struct instance *instance, uint32_t ifindex,
		       struct bpf_object **object);
/* Returns the descriptor of the named program, or of the object's first for NULL. */
int object_program_fd(const struct bpf_object *object, const char *name);
void object_close(struct bpf_object **object);

/* Sets the generation of OBJECT_RX_XDP, before it is loaded; see kern/env/generation.h. */
int object_set_generation(struct bpf_object *object, uint32_t generation);
/* A hash of the embedded objects, which tells whether attached programs need replacing. */
uint64_t objects_build_id(void);

/* Fails, naming the capability, unless the caller may do `what`: load BPF and change interfaces. */
int privilege_check(const char *what);
