/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A module's lanes, and which of them are out of line. */
#pragma once

#include "loader/base/base.h"
#include "maps/link.h"

/* What a lane's reading is out of line with. */
enum yardstick {
	YARDSTICK_NONE,
	YARDSTICK_THRESHOLD, /* the module's own */
	YARDSTICK_SIBLINGS,  /* the median of the module's other lanes */
	YARDSTICK_PAST,	     /* the lane's first reading */
};

enum scrutiny {
	SCRUTINY_ALONE,	      /* far enough out to be a finding by itself */
	SCRUTINY_WITH_ERRORS, /* far enough out to explain the errors that the link has */
};

struct lane_fault {
	enum yardstick against; /* YARDSTICK_NONE if the lane is in line */
	enum fp_gauge gauge;
	uint32_t lane; /* from 0 */
	uint32_t value, reference;
};

/*
 * Whether the lane has a reading. A link is not up with a dark lane, so that lane is not its own.
 */
bool lane_is_lit(const struct fp_light *light, enum fp_gauge gauge, size_t lane);
struct lane_fault lane_judge(const struct fp_light *light, enum fp_gauge gauge, size_t lane,
			     enum scrutiny scrutiny);
/* The lane that is farthest out of line in this gauge, if any is. */
struct lane_fault light_judge(const struct fp_light *light, enum fp_gauge gauge,
			      enum scrutiny scrutiny);
bool light_is_hot(const struct fp_light *light);
/* Whether any lane is out of line, or the module is too hot. */
bool light_is_out_of_line(const struct fp_light *light, enum scrutiny scrutiny);
/* Whether the gauge has thresholds that make sense. */
bool light_has_thresholds(const struct fp_light *light, enum fp_gauge gauge);
/* The least power that a lit lane receives, or 0 if none is lit. */
uint32_t light_weakest_rx_nw(const struct fp_light *light);
/* One more than the last lane that has any reading. */
size_t light_lane_count(const struct fp_light *light);
/* Gives each lane that has no first reading its present one. */
void light_keep_first(struct fp_light *light);

double dbm_of(uint32_t nanowatts);
