/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Which process, and which job, owns a node's RDMA queue pairs. */
#pragma once

#include "maps/address.h"
#include "user/model/schema.h"

/* The queue pairs that one process has behind one address. A packet names the receiver's. */
struct queue_pair_owner {
	const char *address;
	const char *numbers; /* as ranges: "17-20,33" */
	const char *job;     /* a scheduler's id or a pod; NULL if the process has neither */
	const char *command;
	uint64_t pid;
	uint64_t since_ms; /* when the process began; before that the numbers were another's */
};

typedef VEC(struct queue_pair_owner) queue_pair_owners_t;

extern const struct schema queue_pair_owner_schema;

/* Writes sorted numbers as ranges. */
const char *queue_pair_numbers(const uint32_t *numbers, size_t count, struct arena *arena);
/* Orders the owners by address, as queue_pair_owner_find() needs them. */
void queue_pair_owners_sort(queue_pair_owners_t *owners);
/* The owner of a flow's destination, if the flow was still going on at `time_ms`; or NULL. */
const struct queue_pair_owner *queue_pair_owner_find(const queue_pair_owners_t *owners,
						     const union fp_addr *address, uint64_t number,
						     uint64_t time_ms);
