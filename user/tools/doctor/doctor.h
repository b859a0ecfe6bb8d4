/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A check-up of this node: each check adds what is wrong, or what it could not verify. */
#pragma once
#include "user/analysis/report.h"
#include "user/collect/infiniband.h"
#include "user/lib/output/exposition.h"

struct unverified {
	const char *what;
	const char *why;
};

struct checkup {
	const char *node;
	const char *pin_root;
	const struct topology *topology; /* or NULL */
	uint32_t host;			 /* this node's index in the topology */
	struct ib_request ib;
	bool privileged;
	struct instance *instance; /* NULL unless attached */
	struct snapshot snapshot;  /* of the instance; empty if there is none */
	VEC(const char *) devices; /* the interfaces that are, or are to be, attached */
	struct ib_fabrics ib_fabrics;
	findings_t findings;
	VEC(struct unverified) unverified;
	struct arena arena;
};

/* Adds a finding and returns it. `device` may be NULL. The rest is the message, as for printf(). */
#define checkup_find(checkup, its_level, its_kind, device, ...)               \
	findings_add(&(checkup)->findings,                                    \
		     (struct finding){ .level = (its_level),                  \
				       .kind = (its_kind),                    \
				       .port = checkup_port(checkup, device), \
				       .message = arena_printf(&(checkup)->arena, __VA_ARGS__) })
/* Notes something that could not be verified. The rest names it, as for printf(). */
#define checkup_skip(checkup, why, ...)         \
	((void)vec_push(&(checkup)->unverified, \
			{ arena_printf(&(checkup)->arena, __VA_ARGS__), why }))

/* Returns "node:device", or NULL if `device` is NULL. */
const char *checkup_port(struct checkup *checkup, const char *device);
/* Adds a report's finding about this node. */
void checkup_take(struct checkup *checkup, const struct finding *finding);

/* The checks, each in the file of its name. */
void check_system(struct checkup *checkup);
void check_ports(struct checkup *checkup);
void check_priority(struct checkup *checkup);
void check_rdma(struct checkup *checkup);
void check_roce(struct checkup *checkup);
void check_sflow(struct checkup *checkup);
void check_topology(struct checkup *checkup);
void check_wiring(struct checkup *checkup);
int check_infiniband(struct checkup *checkup);

/*
 * Runs every check. Fails on bad options, or if `node`, which may be NULL, is not in the topology.
 */
int checkup_run(struct checkup *checkup, const char *node, const char *const *devices,
		size_t count);
void checkup_free(struct checkup *checkup);

void checkup_print(const struct checkup *checkup);
void checkup_write(const struct checkup *checkup, FILE *out);
void checkup_expose(const struct checkup *checkup, struct exposition *out);
