// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/fabric/import/formats.h"

#include <ctype.h>

#include "user/fabric/import/discovery.h"
#include "user/lib/input/json.h"
#include "user/lib/input/yaml.h"

#define LINE_SEPARATORS " \t\r={\""

/* The first that matches is taken. */
static const struct import_format formats[] = {
	{ "fabprobe discover", .marker = "\"" DISCOVERY_FORMAT "\"", .read = read_discovery },
	{ "containerlab", .keys = WORDS("topology.nodes"), .preprocess = expand_variables,
	  .read = read_containerlab },
	{ "sonic-mgmt testbed", .keys = WORDS("topology.VMs"), .preprocess = expand_variables,
	  .read = read_testbed },
	{ "SONiC config_db", .keys = WORDS("DEVICE_METADATA", "PORT.*", "SRV6_MY_SIDS"),
	  .read = read_sonic },
	{ "lldpctl", .keys = WORDS("lldp"), .read = read_lldp },
	{ "sFlow-RT topology", .keys = WORDS("links.*.node1"), .read = read_sflow_rt },
	{ "NetBox",
	  .keys = WORDS("results.*.a_terminations", "results.*.termination_a",
			"results.*.connected_endpoints", "results.*.rear_port",
			"results.*.device_type.manufacturer", "*.a_terminations", "*.termination_a",
			"*.connected_endpoints", "*.rear_port", "*.device_type.manufacturer"),
	  .read = read_netbox },
	{ "NetBox's IP addresses", .keys = WORDS("results.*.assigned_object", "*.assigned_object"),
	  .read = read_netbox },
	{ "fabprobe topology",
	  .keys = WORDS("version", "block_bits", "nodes.*.role", "links.*.endpoints") },
	{ "ibnetdiscover",
	  .lines = WORDS("switchguid #", "caguid #", "Hca # * $", "CA # # # #", "SW # # # #"),
	  .read = read_ibnetdiscover },
	{ "table of cables", .columns = cable_columns, .read = read_cable_table },
	{ "table of IP addresses", .columns = address_columns, .read = read_address_table },
	{ "table of front ports", .columns = front_port_columns, .read = read_front_port_table },
	{ "NetBox's table of devices", .columns = netbox_device_columns,
	  .read = read_device_table },
	{ "table of devices", .columns = device_columns, .read = read_device_table },
	{ "DOT", .lines = WORDS("graph", "digraph", "strict graph", "strict digraph"),
	  .read = read_dot },
	{ "FRR configuration",
	  .lines = WORDS("frr version", "frr defaults", "segment-routing $", "router bgp #",
			 "hostname * $"),
	  .read = read_frr },
};

/* JSON is nearly all YAML too, but libyaml refuses some of it, such as escaped surrogate pairs. */
static int parse_document(const char *name, const char *text, struct arena *arena,
			  const struct doc **top)
{
	const struct yaml_source source = { .name = name, .text = text, .len = strlen(text) };
	char first = text[strspn(text, " \t\r\n")];
	const struct doc *as_yaml;

	if (first != '{' && first != '[')
		return yaml_read_tree(&source, arena, top);
	if (!json_read_tree(name, text, arena, top))
		return 0;
	/* It may be YAML in flow style. Unless that gets further, the error about JSON stands. */
	if (yaml_read_tree(&source, arena, &as_yaml) && doc_count(as_yaml) <= doc_count(*top))
		return -EINVAL;
	error_clear();
	return yaml_read_tree(&source, arena, top);
}

/* Parses as much as is well-formed. Keys are ASCII, so other bytes must not get in the way. */
static int parse_leniently(const char *text, struct arena *arena, const struct doc **top)
{
	AUTO_FREE char *ascii = xstrdup(text);
	int err;

	for (char *at = ascii; *at; at++)
		if (!isprint((uint8_t)*at) && !strchr("\t\r\n", *at))
			*at = 'x';
	err = parse_document("", ascii, arena, top);
	error_clear();
	return err;
}

/* Whether `path` starts with the key of `child`. Only our own format allows any letter case. */
static bool key_matches(const struct import_format *format, const struct doc *parent,
			const struct doc *child, const char *path)
{
	size_t len = strcspn(path, ".");

	if (path[0] == '*')
		return true;
	return parent->kind == DOC_MAP && strlen(child->key) == len &&
	       !(format->read ? strncmp : strncasecmp)(child->key, path, len);
}

static bool has_path(const struct import_format *format, const struct doc *parent, const char *path)
{
	const char *dot = strchr(path, '.');

	doc_for_each(child, parent)
		if (key_matches(format, parent, child, path) &&
		    (!dot || has_path(format, child, dot + 1)))
			return true;
	return false;
}

static bool word_matches(const char *word, size_t len, const char *wanted, size_t wanted_len)
{
	switch (wanted[0]) {
	case '$':
		return !len;
	case '*':
		return len;
	case '#':
		return len && isdigit((uint8_t)word[0]);
	default:
		return len == wanted_len && !strncasecmp(word, wanted, len);
	}
}

static bool line_matches(const char *line, const char *pattern)
{
	for (size_t len, wanted_len; *pattern; line += len, pattern += wanted_len) {
		pattern += strspn(pattern, " ");
		wanted_len = strcspn(pattern, " ");
		len = strcspn(line, LINE_SEPARATORS "\n");
		if (!word_matches(line, len, pattern, wanted_len))
			return false;
		len += strspn(line + len, LINE_SEPARATORS);
	}
	return true;
}

static bool has_line(const char *text, const char *pattern)
{
	for (const char *line = text; line; line = strchr(line, '\n')) {
		line += strspn(line, " \t\r\n");
		if (line_matches(line, pattern))
			return true;
	}
	return false;
}

static bool matches(const struct import_format *format, const char *text, const struct doc *top)
{
	for (const char *const *path = format->keys; path && *path; path++)
		if (has_path(format, top, *path))
			return true;
	for (const char *const *pattern = format->lines; pattern && *pattern; pattern++)
		if (has_line(text, *pattern))
			return true;
	if (format->marker)
		return strstr(text, format->marker);
	return format->columns && csv_has_header(text, format->columns);
}

const struct import_format *format_recognise(const char *text)
{
	CLEANUP(arena_free) struct arena arena = {};
	const struct doc *top;

	parse_leniently(text, &arena, &top);
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (matches(&formats[i], text, top))
			return &formats[i];
	return NULL;
}

const struct import_format *format_of_broken(const char *text)
{
	CLEANUP(arena_free) struct arena arena = {};
	const struct doc *top;

	if (!parse_leniently(text, &arena, &top))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		for (const char *const *path = formats[i].keys; path && *path; path++)
			doc_for_each(child, top)
				if (**path != '*' && key_matches(&formats[i], top, child, *path))
					return &formats[i];
	return NULL;
}

int format_read(const struct import_format *format, struct survey *survey, struct source source)
{
	AUTO_FREE char *rewritten = format->preprocess ? format->preprocess(source.text) : NULL;
	CLEANUP(arena_free) struct arena arena = {};
	int err = 0;

	source.columns = format->columns;
	if (rewritten)
		source.text = rewritten;
	if (format->keys)
		err = parse_document(source.name, source.text, &arena, &source.top);
	if (!err && format->keys && !matches(format, source.text, source.top))
		return fail_input("%s starts like a %s file, but has no %s", source.name,
				  format->name, format->keys[0]);
	return err ? err : format->read(survey, &source);
}
