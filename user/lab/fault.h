/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Faults in a lab. They are silent: every link keeps its carrier. */
#pragma once

#include "user/lab/lab.h"

struct fault_target {
	uint32_t link; /* or NONE, and then `node` is a switch */
	uint32_t node;
};

/* "node:port" is that port's link; two nodes are the link between them; one node is a switch. */
int fault_find_target(const struct lab *lab, const char *first, const char *second,
		      struct fault_target *target);
const char *fault_target_name(struct lab *lab, const struct fault_target *target);

/* A link loses `loss` of what goes out and back over it; a switch, of what it should forward. */
int fault_set(struct lab *lab, const struct fault_target *target, double loss);
int faults_clear(struct lab *lab);
