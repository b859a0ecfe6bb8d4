// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/prometheus/switch_metrics.h"

#include <math.h>

#include "user/lib/input/yaml.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:"
#define CHANNEL "transceiver_physical_channels_channel_state_"
#define THRESHOLD "transceiver_thresholds_threshold_state_"

static const struct switch_metric shipped[] = {
	/* snmp_exporter: IF-MIB, EtherLike-MIB and IEEE8021-PFC-MIB. */
	{ "ifInErrors", LINK_input_errors },
	{ "ifOutDiscards", LINK_discards },
	{ "ifHCInOctets", LINK_rx_bytes },
	{ "ifHCOutOctets", LINK_tx_bytes },
	{ "ifHighSpeed", QUANTITY_SPEED, 1e6 },
	{ "ifOperStatus", QUANTITY_UP },
	{ "ifLastChange", QUANTITY_LAST_CHANGE },
	{ "dot3StatsFCSErrors", LINK_fcs_errors },
	{ "dot3HCStatsFCSErrors", LINK_fcs_errors },
	{ "dot3StatsSymbolErrors", LINK_symbol_errors },
	{ "dot3HCStatsSymbolErrors", LINK_symbol_errors },
	{ "ieee8021PfcRequests", LINK_pause_requests },
	{ "ieee8021PfcIndications", LINK_pause_indications },

	/*
	 * gnmic: OpenConfig's paths, without their keys and with underscores between their words.
	 */
	{ "interface_state_counters_in_errors", LINK_input_errors },
	{ "interface_state_counters_in_fcs_errors", LINK_fcs_errors },
	{ "interface_state_counters_out_discards", LINK_discards },
	{ "interface_state_counters_in_octets", LINK_rx_bytes },
	{ "interface_state_counters_out_octets", LINK_tx_bytes },
	{ "interface_state_counters_carrier_transitions", LINK_link_downs, 0.5 },
	{ "interface_state_last_change", QUANTITY_LAST_CHANGE },
	{ "ethernet_state_counters_in_crc_errors", LINK_fcs_errors },
	{ "fec_corrected_bits", LINK_corrected_bits },
	{ "fec_corrected_blocks", LINK_corrected_codewords },
	{ "fec_uncorrectable_blocks", LINK_lost_codewords },
	{ CHANNEL "input_power_instant", QUANTITY_RX_POWER },
	{ CHANNEL "output_power_instant", QUANTITY_TX_POWER },
	{ CHANNEL "laser_bias_current_instant", QUANTITY_BIAS },
	{ THRESHOLD "input_power_lower", QUANTITY_RX_POWER_LOW },
	{ THRESHOLD "input_power_upper", QUANTITY_RX_POWER_HIGH },
	{ THRESHOLD "output_power_lower", QUANTITY_TX_POWER_LOW },
	{ THRESHOLD "output_power_upper", QUANTITY_TX_POWER_HIGH },
	{ "transceiver_state_serial_no", QUANTITY_SERIAL },
};

static const char *quantity_name(unsigned int quantity)
{
	static const char *const names[QUANTITIES] = {
		[QUANTITY_RX_POWER] = "rx_power",
		[QUANTITY_TX_POWER] = "tx_power",
		[QUANTITY_BIAS] = "bias",
		[QUANTITY_RX_POWER_LOW] = "rx_power_low",
		[QUANTITY_RX_POWER_HIGH] = "rx_power_high",
		[QUANTITY_TX_POWER_LOW] = "tx_power_low",
		[QUANTITY_TX_POWER_HIGH] = "tx_power_high",
		[QUANTITY_SPEED] = "speed",
		[QUANTITY_UP] = "up",
		[QUANTITY_LAST_CHANGE] = "last_change",
		[QUANTITY_SERIAL] = "serial",
	};

	return quantity < LINK_COUNTER_COUNT ? link_counter_names[quantity] : names[quantity];
}

static int read_meaning(const struct doc *doc, struct arena *arena, unsigned int *means)
{
	const char *all = NULL;

	for (*means = 0; *means < QUANTITIES; ++*means) {
		const char *name = quantity_name(*means);

		if (!strcasecmp(name, doc->text))
			return 0;
		all = all ? arena_printf(arena, "%s, %s", all, name) : name;
	}
	return doc_fail(doc, "means is \"%.100s\"; choose from %s", doc->text, all);
}

static int read_row(void *context, const struct doc *entry)
{
	struct switch_metrics *table = context;
	struct switch_metric row = { .scale = 1 };
	const struct doc *means = NULL;
	const char *unit = "dBm";
	const struct field fields[] = {
		{ "name", FIELD_TEXT, &row.name, .required = true },
		{ "means", FIELD_SCALAR, &means, .required = true },
		{ "scale", FIELD_NUMBER, &row.scale },
		{ "unit", FIELD_TEXT, &unit },
		{ "node_label", FIELD_TEXT, &row.node },
		{ "port_label", FIELD_TEXT, &row.port },
		{ "lane_label", FIELD_TEXT, &row.lane },
		{ "serial_label", FIELD_TEXT, &row.serial },
	};
	const char **texts[] = { &row.name, &row.node, &row.port, &row.lane, &row.serial };
	int err = doc_read(entry, fields, DOC_STRICT);

	if (!err)
		err = read_meaning(means, &table->arena, &row.means);
	if (err)
		return err;
	if (!row.name[0] || row.name[strspn(row.name, NAME_CHARACTERS)])
		return doc_fail(entry, "\"%.100s\" is no metric's name; write it without labels",
				row.name);
	if (!isnormal(row.scale))
		return doc_fail(entry, "scale must be more than 0");
	row.milliwatts = !strcasecmp(unit, "mW");
	if (!row.milliwatts && strcasecmp(unit, "dBm") != 0)
		return doc_fail(entry,
				"unit is \"%.100s\"; write dBm or mW, and give a scale for others",
				unit);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		*texts[i] = arena_strdup(&table->arena, *texts[i]);
	vec_push(&table->rows, row);
	return 0;
}

static int check_top(void *context, const struct doc *top)
{
	const struct doc *metrics = NULL;
	const struct field fields[] = { { "metrics", FIELD_LIST, &metrics, .required = true } };

	return doc_read(top, fields, DOC_STRICT);
}

int switch_metrics_load(const char *path, struct switch_metrics *table)
{
	static const struct yaml_section sections[] = { { "metrics", DOC_LIST, read_row } };
	static const struct yaml_schema schema = { sections, ARRAY_SIZE(sections), check_top };
	int err = path ? yaml_read(path, &schema, table) : 0;

	for (size_t i = 0; i < ARRAY_SIZE(shipped); i++)
		vec_push(&table->rows, shipped[i]);
	return err;
}

void switch_metrics_free(struct switch_metrics *table)
{
	vec_free(&table->rows);
	arena_free(&table->arena);
}

const struct switch_metric *switch_metric_find(const struct switch_metrics *table, const char *name)
{
	size_t len = strlen(name);

	vec_for_each(row, &table->rows) {
		size_t end = strlen(row->name);

		if (end <= len && !strcmp(name + len - end, row->name) &&
		    (end == len || name[len - end - 1] == '_'))
			return row;
	}
	return NULL;
}

const char *switch_metrics_pattern(const struct switch_metrics *table, struct arena *arena)
{
	const char *names = NULL;

	vec_for_each(row, &table->rows)
		names = names ? arena_printf(arena, "%s|%s", names, row->name) : row->name;
	return arena_printf(arena, "(.*_)?(%s)", names);
}
