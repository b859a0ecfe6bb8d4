// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/link/module.h"

#include <ctype.h>

#define TEXT_LEN 16
#define NW_PER_POWER_UNIT 100
#define UA_PER_BIAS_UNIT 2
/* What a bus with nothing on it reads. */
#define NO_READING 0xffff

/* Thresholds come in fours: the high and the low alarm, and the high and the low warning. */
#define HIGH_WARNING 4
#define LOW_WARNING 6
#define THRESHOLDS_START 128
#define THRESHOLDS_LEN 72

/* The upper four bits of SFF-8636's byte, and all of CMIS's. */
#define FIRST_COPPER_TECHNOLOGY 0x0a
#define LAST_COPPER_TECHNOLOGY 0x0f

#define SFF8636_NOT_READY 0x01
#define SFF8636_FLAT 0x04
#define SFF8636_DIAGNOSTICS 220
#define SFF8636_MEASURES_TX 0x04

#define CMIS_FLAT 0x80
#define CMIS_STATE(byte) ((byte) >> 1 & 7)
#define CMIS_READY 3
#define CMIS_MONITORS_PAGE 1
#define CMIS_MONITORS 160
#define CMIS_MEASURES_BIAS 0x01
#define CMIS_MEASURES_TX 0x02
#define CMIS_MEASURES_RX 0x04
#define CMIS_BIAS_SHIFT(byte) ((byte) >> 3 & 3)

struct reader {
	const struct module_bus *bus;
	const struct layout *layout;
	bool has_thresholds;
	uint32_t scales[FP_GAUGES]; /* 0 for a gauge that the module does not measure */
};

/* Where a standard puts things. Offsets are in page 0, unless a page is given. */
struct layout {
	uint8_t vendor, part, serial, technology, technology_shift, temperature;
	uint8_t lanes, lane_page, lanes_start, gauges[FP_GAUGES];
	uint8_t threshold_page, thresholds[FP_GAUGES];
	/* Finds what the module measures. Returns false if it has no readings at present. */
	bool (*survey)(struct reader *reader);
};

static bool fetch(const struct reader *reader, uint8_t page, uint8_t offset, uint8_t *data,
		  size_t len)
{
	return !reader->bus->read(reader->bus->context, page, offset, data, len);
}

static bool survey_sff8636(struct reader *reader)
{
	uint8_t status, diagnostics;

	if (!fetch(reader, 0, 2, &status, 1) || status & SFF8636_NOT_READY ||
	    !fetch(reader, 0, SFF8636_DIAGNOSTICS, &diagnostics, 1))
		return false;
	reader->has_thresholds = !(status & SFF8636_FLAT);
	reader->scales[FP_GAUGE_RX] = NW_PER_POWER_UNIT;
	reader->scales[FP_GAUGE_TX] = diagnostics & SFF8636_MEASURES_TX ? NW_PER_POWER_UNIT : 0;
	reader->scales[FP_GAUGE_BIAS] = UA_PER_BIAS_UNIT;
	return true;
}

static bool survey_cmis(struct reader *reader)
{
	uint8_t status[2], monitors;

	if (!fetch(reader, 0, 2, status, sizeof(status)) || status[0] & CMIS_FLAT ||
	    CMIS_STATE(status[1]) != CMIS_READY ||
	    !fetch(reader, CMIS_MONITORS_PAGE, CMIS_MONITORS, &monitors, 1))
		return false;
	reader->has_thresholds = true;
	reader->scales[FP_GAUGE_RX] = monitors & CMIS_MEASURES_RX ? NW_PER_POWER_UNIT : 0;
	reader->scales[FP_GAUGE_TX] = monitors & CMIS_MEASURES_TX ? NW_PER_POWER_UNIT : 0;
	if (monitors & CMIS_MEASURES_BIAS)
		reader->scales[FP_GAUGE_BIAS] = UA_PER_BIAS_UNIT << CMIS_BIAS_SHIFT(monitors);
	return true;
}

static const struct layout sff8636 = {
	.vendor = 148,
	.part = 168,
	.serial = 196,
	.technology = 147,
	.technology_shift = 4,
	.temperature = 22,
	.lanes = 4,
	.lanes_start = 34,
	.gauges = { [FP_GAUGE_RX] = 34, [FP_GAUGE_BIAS] = 42, [FP_GAUGE_TX] = 50 },
	.threshold_page = 3,
	.thresholds = { [FP_GAUGE_RX] = 176, [FP_GAUGE_BIAS] = 184, [FP_GAUGE_TX] = 192 },
	.survey = survey_sff8636,
};

static const struct layout cmis = {
	.vendor = 129,
	.part = 148,
	.serial = 166,
	.technology = 212,
	.temperature = 14,
	.lanes = 8,
	.lane_page = 0x11,
	.lanes_start = 154,
	.gauges = { [FP_GAUGE_TX] = 154, [FP_GAUGE_BIAS] = 170, [FP_GAUGE_RX] = 186 },
	.threshold_page = 2,
	.thresholds = { [FP_GAUGE_TX] = 176, [FP_GAUGE_BIAS] = 184, [FP_GAUGE_RX] = 192 },
	.survey = survey_cmis,
};

/* The identifiers are those of SFF-8024. */
static const struct layout *layout_of(uint8_t identifier)
{
	switch (identifier) {
	case 0x0c: /* QSFP */
	case 0x0d: /* QSFP+ */
	case 0x11: /* QSFP28 */
		return &sff8636;
	case 0x18: /* QSFP-DD */
	case 0x19: /* OSFP */
	case 0x1b: /* DSFP */
	case 0x1e: /* QSFP+ with CMIS */
	case 0x1f: /* SFP-DD with CMIS */
	case 0x20: /* SFP+ with CMIS */
		return &cmis;
	default:
		return NULL;
	}
}

/* Leaves the text empty unless it is ASCII, padded with blanks or zeros. */
static void read_text(const struct reader *reader, uint8_t offset, char text[FP_MODULE_TEXT_LEN])
{
	uint8_t bytes[TEXT_LEN];
	size_t len = TEXT_LEN;

	memset(text, 0, FP_MODULE_TEXT_LEN);
	if (!fetch(reader, 0, offset, bytes, TEXT_LEN))
		return;
	while (len && (bytes[len - 1] == ' ' || !bytes[len - 1]))
		len--;
	for (size_t i = 0; i < len; i++)
		if (!isascii(bytes[i]) || !isprint(bytes[i]))
			return;
	memcpy(text, bytes, len);
}

static uint32_t scaled(const uint8_t *bytes, uint32_t scale)
{
	uint32_t raw = bytes[0] << 8 | bytes[1];

	return raw == NO_READING ? 0 : raw * scale;
}

/* It is signed, in 256ths of a degree. Cold is of no interest, and reads as unknown. */
static uint32_t temperature_mc(const uint8_t *bytes)
{
	return bytes[0] & 0x80 ? 0 : scaled(bytes, 1000) / 256;
}

static void read_thresholds(const struct reader *reader, struct fp_light *light)
{
	const struct layout *layout = reader->layout;
	uint8_t bytes[THRESHOLDS_LEN];

	if (!fetch(reader, layout->threshold_page, THRESHOLDS_START, bytes, sizeof(bytes)))
		return;
	light->high_temperature_mc = temperature_mc(bytes + HIGH_WARNING);
	for (enum fp_gauge gauge = 0; gauge < FP_GAUGES; gauge++) {
		const uint8_t *four = bytes + (layout->thresholds[gauge] - THRESHOLDS_START);
		uint32_t high = four[HIGH_WARNING] << 8 | four[HIGH_WARNING + 1];

		/* A high threshold may well be the largest value that there is. */
		light->high[gauge] = high * reader->scales[gauge];
		light->low[gauge] = scaled(four + LOW_WARNING, reader->scales[gauge]);
	}
}

static void read_monitors(const struct reader *reader, struct fp_light *light)
{
	const struct layout *layout = reader->layout;
	uint8_t bytes[sizeof(uint16_t) * FP_GAUGES * FP_LANES];

	if (fetch(reader, 0, layout->temperature, bytes, sizeof(uint16_t)))
		light->temperature_mc = temperature_mc(bytes);
	if (!fetch(reader, layout->lane_page, layout->lanes_start, bytes,
		   sizeof(uint16_t) * FP_GAUGES * layout->lanes))
		return;
	for (enum fp_gauge gauge = 0; gauge < FP_GAUGES; gauge++)
		for (size_t lane = 0; lane < layout->lanes; lane++)
			light->now[gauge][lane] = scaled(
				bytes + (layout->gauges[gauge] - layout->lanes_start) + 2 * lane,
				reader->scales[gauge]);
	light_keep_first(light);
}

static bool read_identity(const struct reader *reader, struct fp_module *module)
{
	const struct layout *layout = reader->layout;
	uint8_t technology;

	if (!fetch(reader, 0, layout->technology, &technology, 1))
		return false;
	technology >>= layout->technology_shift;
	module->copper =
		technology >= FIRST_COPPER_TECHNOLOGY && technology <= LAST_COPPER_TECHNOLOGY;
	read_text(reader, layout->vendor, module->vendor);
	read_text(reader, layout->part, module->part);
	return true;
}

static bool read_whole(struct reader *reader, struct fp_module *module)
{
	char serial[FP_MODULE_TEXT_LEN];
	uint8_t identifier;

	reader->layout = fetch(reader, 0, 0, &identifier, 1) ? layout_of(identifier) : NULL;
	if (!reader->layout)
		return false;
	read_text(reader, reader->layout->serial, serial);
	if (!serial[0])
		return false;
	if (memcmp(serial, module->serial, sizeof(serial)) != 0) {
		*module = (struct fp_module){};
		memcpy(module->serial, serial, sizeof(serial));
		if (!read_identity(reader, module))
			return false;
	}
	memset(module->light.now, 0, sizeof(module->light.now));
	module->light.temperature_mc = 0;
	if (!module->copper && reader->layout->survey(reader)) {
		if (reader->has_thresholds && !light_has_thresholds(&module->light, FP_GAUGE_RX))
			read_thresholds(reader, &module->light);
		read_monitors(reader, &module->light);
	}
	read_text(reader, reader->layout->serial, serial);
	return !memcmp(serial, module->serial, sizeof(serial));
}

void module_read(const struct module_bus *bus, struct fp_module *module)
{
	if (!read_whole(&(struct reader){ .bus = bus }, module))
		*module = (struct fp_module){};
}
