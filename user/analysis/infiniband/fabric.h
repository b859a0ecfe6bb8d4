/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* InfiniBand fabrics, inferred from the ports of one node or of a fleet. */
#pragma once

#include "user/model/infiniband.h"

/* A port, and the time of the snapshot that it came from. */
struct ib_observation {
	const struct ib_port *port;
	uint64_t time_ms;
	uint32_t fabric; /* set by ib_fabrics_make(); NONE if the port knows no manager */
};

typedef VEC(struct ib_observation) ib_observations_t;

/* The ports that share a manager, now or within the last day, directly or through others. */
struct ib_fabric {
	uint64_t id; /* the lowest GUID among those managers */
	uint64_t subnet_prefix;
	size_t ports;
	/* The port with the fullest and latest answer. */
	const struct ib_observation *best;
	size_t standbys;
	/* The port that noticed the latest change of master. */
	const struct ib_observation *changed;
	const char *expected; /* the name that most of its ports expect, or NULL */
};

/* The fabrics point into the ports that they were made from. */
struct ib_fabrics {
	ib_observations_t observations;
	VEC(struct ib_fabric) list; /* by id */
};

/* Groups `observations`, which the caller has filled in, into fabrics. */
void ib_fabrics_make(struct ib_fabrics *fabrics);
void ib_fabrics_free(struct ib_fabrics *fabrics);
