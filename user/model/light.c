// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/model/light.h"

#include <math.h>

#include "user/lib/vec.h"

/* No receiver locks under -27 dBm. Unused lanes read from -40 dBm up to about -30. */
#define DARK_NW 2000
/* A reading over 20 dBm or 1 A, or of 150 C, is a fault of the reading. */
#define MAX_POWER_NW 100000000
#define MAX_BIAS_UA 1000000
#define MAX_TEMPERATURE_MC 150000

/* How many times weaker the light, or stronger the bias, must be than its yardstick. */
static const struct {
	double than_siblings, than_past;
} ratios[][FP_GAUGES] = {
	/* 5 dB and 3 dB. The lanes of a healthy module differ by several dB. */
	[SCRUTINY_ALONE] = { { 3.16, 2 }, { 3.16, 2 }, { 2, 1.5 } },
	/* 3 dB and 2 dB. */
	[SCRUTINY_WITH_ERRORS] = { { 2, 1.58 }, { 2, 1.58 }, { 2, 1.5 } },
};

static bool is_reading(enum fp_gauge gauge, uint32_t value)
{
	if (gauge == FP_GAUGE_BIAS)
		return value && value < MAX_BIAS_UA;
	return value >= DARK_NW && value < MAX_POWER_NW;
}

bool lane_is_lit(const struct fp_light *light, enum fp_gauge gauge, size_t lane)
{
	return is_reading(gauge, light->now[gauge][lane]);
}

bool light_has_thresholds(const struct fp_light *light, enum fp_gauge gauge)
{
	return light->low[gauge] && light->low[gauge] < light->high[gauge];
}

/* Returns 0 if there are fewer than two other lanes, which are too few to say what is usual. */
static uint32_t median_of_siblings(const struct fp_light *light, enum fp_gauge gauge, size_t lane)
{
	uint32_t values[FP_LANES];
	size_t count = 0;

	for (size_t other = 0; other < FP_LANES; other++) {
		size_t at = count;

		if (other == lane || !lane_is_lit(light, gauge, other))
			continue;
		for (count++; at && values[at - 1] > light->now[gauge][other]; at--)
			values[at] = values[at - 1];
		values[at] = light->now[gauge][other];
	}
	return count < 2 ? 0 : values[count / 2];
}

/* Light fades, and the bias of a fading laser is raised. */
static bool is_worse(enum fp_gauge gauge, uint32_t value, uint32_t reference, double ratio)
{
	if (!is_reading(gauge, reference))
		return false;
	return gauge == FP_GAUGE_BIAS ? value >= ratio * reference : ratio * value <= reference;
}

struct lane_fault lane_judge(const struct fp_light *light, enum fp_gauge gauge, size_t lane,
			     enum scrutiny scrutiny)
{
	uint32_t value = light->now[gauge][lane], first = light->first[gauge][lane], siblings;

	if (!lane_is_lit(light, gauge, lane))
		return (struct lane_fault){};
	if (light_has_thresholds(light, gauge) && value < light->low[gauge])
		return (struct lane_fault){ YARDSTICK_THRESHOLD, gauge, lane, value,
					    light->low[gauge] };
	if (light_has_thresholds(light, gauge) && value > light->high[gauge])
		return (struct lane_fault){ YARDSTICK_THRESHOLD, gauge, lane, value,
					    light->high[gauge] };
	if (is_worse(gauge, value, first, ratios[scrutiny][gauge].than_past))
		return (struct lane_fault){ YARDSTICK_PAST, gauge, lane, value, first };
	siblings = median_of_siblings(light, gauge, lane);
	if (is_worse(gauge, value, siblings, ratios[scrutiny][gauge].than_siblings))
		return (struct lane_fault){ YARDSTICK_SIBLINGS, gauge, lane, value, siblings };
	return (struct lane_fault){};
}

struct lane_fault light_judge(const struct fp_light *light, enum fp_gauge gauge,
			      enum scrutiny scrutiny)
{
	struct lane_fault worst = {};

	for (size_t lane = 0; lane < FP_LANES; lane++) {
		struct lane_fault fault = lane_judge(light, gauge, lane, scrutiny);

		if (fault.against &&
		    (!worst.against || is_worse(gauge, fault.value, worst.value, 1)))
			worst = fault;
	}
	return worst;
}

bool light_is_hot(const struct fp_light *light)
{
	return light->high_temperature_mc && light->temperature_mc > light->high_temperature_mc &&
	       light->temperature_mc < MAX_TEMPERATURE_MC;
}

bool light_is_out_of_line(const struct fp_light *light, enum scrutiny scrutiny)
{
	for (enum fp_gauge gauge = 0; gauge < FP_GAUGES; gauge++)
		if (light_judge(light, gauge, scrutiny).against)
			return true;
	return light_is_hot(light);
}

uint32_t light_weakest_rx_nw(const struct fp_light *light)
{
	uint32_t weakest = 0;

	for (size_t lane = 0; lane < FP_LANES; lane++)
		if (lane_is_lit(light, FP_GAUGE_RX, lane) &&
		    (!weakest || light->now[FP_GAUGE_RX][lane] < weakest))
			weakest = light->now[FP_GAUGE_RX][lane];
	return weakest;
}

size_t light_lane_count(const struct fp_light *light)
{
	size_t count = 0;

	for (size_t lane = 0; lane < FP_LANES; lane++)
		for (enum fp_gauge gauge = 0; gauge < FP_GAUGES; gauge++)
			if (lane_is_lit(light, gauge, lane))
				count = lane + 1;
	return count;
}

void light_keep_first(struct fp_light *light)
{
	for (enum fp_gauge gauge = 0; gauge < FP_GAUGES; gauge++)
		for (size_t lane = 0; lane < FP_LANES; lane++)
			if (!is_reading(gauge, light->first[gauge][lane]))
				light->first[gauge][lane] = light->now[gauge][lane];
}

double dbm_of(uint32_t nanowatts)
{
	return 10 * log10(nanowatts / 1e6);
}
