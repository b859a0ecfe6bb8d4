/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Fabrics, from the ports of one node or of a fleet. No I/O. */
#pragma once

#include "user/model/infiniband.h"

/* A port, and when it was seen so. */
struct ib_sighting {
	const struct ib_port *port;
	uint64_t time_ms;
	uint32_t fabric; /* set by ib_fabrics_make(); NONE if the port knows no manager */
};

typedef VEC(struct ib_sighting) ib_sightings_t;

/* The ports that share a manager, now or within the last day, directly or through others. */
struct ib_fabric {
	uint64_t id; /* the lowest GUID among those managers */
	uint64_t subnet_prefix;
	size_t ports;
	/* Of the port with the fullest and latest answer. */
	const struct ib_sighting *best;
	size_t standbys;
	/* The port that noticed the latest change of master. */
	const struct ib_sighting *changed;
	const char *told; /* the name that most of its ports were told, or NULL */
};

/* It points into the ports that it was made from. */
struct ib_fabrics {
	ib_sightings_t sightings;
	VEC(struct ib_fabric) list; /* by id */
};

/* Fill in `sightings` before. */
void ib_fabrics_make(struct ib_fabrics *fabrics);
void ib_fabrics_free(struct ib_fabrics *fabrics);

/* As the list "ib_fabrics" of an object that is open, and as a table; nothing if there is none. */
void ib_fabrics_write(const struct ib_fabrics *fabrics, struct json *json);
void ib_fabrics_print(const struct ib_fabrics *fabrics);
