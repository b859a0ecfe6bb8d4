// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Reads what `fabprobe discover` printed on many hosts, in any order and behind any launcher's
 * labels. A port's leaf is its LLDP neighbour, or else is named after its gateway.
 */
#include "user/fabric/import/discovery.h"

#include "user/fabric/import/readers.h"
#include "user/lib/input/json.h"

/* A subnet of no more addresses than this is one cable's. */
#define POINT_TO_POINT_BITS 126
#define IPV4_MAPPED_BITS 96

struct port_line {
	const char *node, *port, *gateway_mac;
	const struct doc *addresses, *neighbour;
	union fp_addr gateway;
	uint64_t speed_bps;
	struct origin origin;
};

static int parse_line(const struct doc *doc, struct port_line *line)
{
	uint64_t version = 0;
	const struct field fields[] = {
		{ "version", FIELD_COUNT, &version, .required = true },
		{ "node", FIELD_TEXT, &line->node, .required = true },
		{ "port", FIELD_TEXT, &line->port, .required = true },
		{ "addresses", FIELD_LIST, &line->addresses, .required = true },
		{ "speed_bps", FIELD_COUNT, &line->speed_bps, .max = MAX_SPEED_BPS },
		{ "gateway", FIELD_ADDRESS, &line->gateway },
		{ "gateway_mac", FIELD_TEXT, &line->gateway_mac },
		{ "neighbour", FIELD_MAP, &line->neighbour },
	};
	int err = doc_read_fields(doc, fields, 1, DOC_LENIENT);

	if (!err && version != DISCOVERY_VERSION)
		return doc_fail(
			doc,
			"this is version %s of `fabprobe discover`'s output, and this fabprobe reads version %d",
			format_count(version).text, DISCOVERY_VERSION);
	line->origin = origin_of(doc);
	if (!err)
		err = doc_read(doc, fields, DOC_LENIENT);
	if (line->speed_bps < MIN_SPEED_BPS)
		line->speed_bps = 0;
	return err;
}

/* A node's name has no colon. */
static const char *without_colons(const char *text, struct arena *arena)
{
	char *name = arena_strdup(arena, text);

	for (char *colon = name; (colon = strchr(colon, ':'));)
		*colon = '-';
	return name;
}

static bool is_mac(const char *text)
{
	uint8_t mac[FP_MAC_LEN];

	return !parse_mac(text, mac);
}

/* Returns false if LLDP has not named the far end. */
static bool end_from_lldp(const struct port_line *line, struct cable_end *end,
			  struct lldp_report *report, struct arena *arena)
{
	const char *node = doc_text(line->neighbour, "node");
	const char *port = doc_text(line->neighbour, "port");
	const char *description = doc_text(line->neighbour, "description");
	bool described;

	if (!node || !port)
		return false;
	report->chassis_id = arena_strdup(arena, doc_text(line->neighbour, "chassis"));
	report->nameless = report->chassis_id && !strcmp(node, report->chassis_id);
	report->anonymous = report->nameless || is_factory_name(node);
	described = description && !strpbrk(description, " :") &&
		    (is_mac(port) || !port[strspn(port, "0123456789")]);
	report->other_name = arena_strdup(arena, described ? port : description);
	*end = (struct cable_end){ .node = without_colons(node, arena),
				   .port = described ? description : port };
	return true;
}

/* Whether other hosts may have the same gateway address. */
static bool shares_its_subnet(const struct port_line *line)
{
	if (addr_is_link_local(&line->gateway))
		return false;
	doc_for_each(entry, line->addresses) {
		union fp_addr address;
		int len;

		if (entry->text && !parse_address(entry->text, &address, &len) && len >= 0 &&
		    addr_is_ipv4(&address) == addr_is_ipv4(&line->gateway))
			return len + (addr_is_ipv4(&address) ? IPV4_MAPPED_BITS : 0) <
			       POINT_TO_POINT_BITS;
	}
	return false;
}

/*
 * A leaf has one address on a subnet that hosts share, where its MAC address may be that of every
 * leaf. On links of their own it has many addresses, and as a rule one MAC address.
 */
static const char *leaf_from_gateway(const struct port_line *line, struct arena *arena)
{
	if (addr_is_zero(&line->gateway))
		return NULL;
	if (line->gateway_mac && !shares_its_subnet(line))
		return without_colons(arena_printf(arena, "leaf-%s", line->gateway_mac), arena);
	if (addr_is_link_local(&line->gateway))
		return NULL;
	return without_colons(arena_printf(arena, "leaf-%s", format_address(&line->gateway).text),
			      arena);
}

/* Without a router, the hosts of a subnet are taken to share a switch. */
static const char *leaf_from_subnet(const struct port_line *line, struct arena *arena)
{
	const struct doc *first = doc_first(line->addresses);
	union fp_addr subnet;
	int len;

	if (!first || !first->text || parse_address(first->text, &subnet, &len) || len < 0)
		return NULL;
	len += addr_is_ipv4(&subnet) ? IPV4_MAPPED_BITS : 0;
	if (len >= POINT_TO_POINT_BITS)
		return NULL;
	for (int bit = len; bit < 128; bit++)
		subnet.bytes[bit / 8] &= ~(0x80 >> bit % 8);
	return without_colons(arena_printf(arena, "subnet-%s", format_address(&subnet).text),
			      arena);
}

static bool guess_end(const struct port_line *line, struct cable_end *end, struct arena *arena)
{
	end->node = leaf_from_gateway(line, arena);
	if (!end->node)
		end->node = leaf_from_subnet(line, arena);
	end->port = arena_printf(arena, "to-%s-%s", line->node, line->port);
	return end->node;
}

static int take_facts(struct survey *survey, const struct port_line *line)
{
	struct fact fact = {
		.kind = FACT_NODE, .node = line->node, .text = "host", .origin = line->origin
	};
	int err = survey_fact(survey, fact);

	fact.kind = FACT_ADDRESS;
	fact.port = line->port;
	fact.text = NULL;
	doc_for_each(address, line->addresses)
		err = err ? err : survey_prefix(survey, fact, address->text);
	return err;
}

static int take_port(struct survey *survey, const struct port_line *line, size_t *guessed)
{
	struct lldp_report *report = arena_alloc(&survey->arena, sizeof(*report));
	struct cable cable = { .ends[0] = { .node = line->node, .port = line->port },
			       .speed_bps = line->speed_bps,
			       .origin = line->origin };
	int err = take_facts(survey, line);

	if (err)
		return err;
	if (end_from_lldp(line, &cable.ends[1], report, &survey->arena)) {
		report->role = "switch";
		cable.lldp = report;
	} else if (guess_end(line, &cable.ends[1], &survey->arena)) {
		cable.guessed = true;
		++*guessed;
	} else {
		survey_remark(survey, REMARK_WARNING,
			      "%s:%s has no LLDP neighbour and no gateway, so its leaf is unknown",
			      line->node, line->port);
		return 0;
	}
	if (cable.lldp && !report->anonymous)
		err = survey_fact(survey, (struct fact){ .kind = FACT_SWITCH,
							 .node = cable.ends[1].node,
							 .origin = line->origin });
	return err ? err : survey_cable(survey, cable);
}

/* A port's line, and what it is sorted by. */
struct found_line {
	const char *node, *port, *text;
	struct origin origin;
};

/* A host's ports come in the order of its rails, however the launcher has mixed the lines. */
static int by_node_then_port(const void *first, const void *second)
{
	const struct found_line *a = first, *b = second;
	int order = strverscmp(a->node, b->node);

	return order ? order : strverscmp(a->port, b->port);
}

/* `line` points into the parser's document, until that is used again. */
static int read_line(struct json_parser *parser, const struct found_line *found,
		     struct port_line *line)
{
	const struct doc *doc = NULL;
	int fed;

	*line = (struct port_line){};
	json_parser_begin(parser, found->origin.file, found->origin.line);
	fed = json_parser_feed(parser, found->text, strlen(found->text), &doc);
	if (!fed)
		return origin_fail(
			found->origin,
			"the line is cut short; run `fabprobe discover` on that host again");
	return fed < 0 ? fed : parse_line(doc, line);
}

typedef VEC(struct found_line) found_lines_t;

static int find_lines(struct survey *survey, const struct source *source,
		      struct json_parser *parser, found_lines_t *lines)
{
	struct origin origin = { .file = source->name };

	for (char *rest = source->text, *text; (text = strsep(&rest, "\n"));) {
		struct found_line found = { .text = strchr(text, '{') };
		struct port_line line;
		int err;

		origin.line++;
		found.origin = origin;
		if (!found.text || !strstr(found.text, "\"" DISCOVERY_FORMAT "\"")) {
			/*
			 * Such as a launcher's complaint. A banner round a
			 * host's name has no colon.
			 */
			if (strchr(text, ':'))
				origin_remark(
					survey, REMARK_WARNING, origin,
					"a host may be missing; this line is no port's: %.200s",
					text);
			continue;
		}
		err = read_line(parser, &found, &line);
		if (err)
			return err;
		found.node = arena_strdup(&survey->arena, line.node);
		found.port = arena_strdup(&survey->arena, line.port);
		vec_push(lines, found);
	}
	return 0;
}

int read_discovery(struct survey *survey, const struct source *source)
{
	CLEANUP(json_parser_free) struct json_parser *parser = json_parser_new();
	AUTO_VEC_FREE found_lines_t lines = {};
	size_t guessed = 0;
	int err = find_lines(survey, source, parser, &lines);

	if (err)
		return err;
	vec_sort(&lines, by_node_then_port);
	vec_for_each(found, &lines) {
		struct port_line line;

		err = read_line(parser, found, &line);
		if (!err)
			err = take_port(survey, &line, &guessed);
		if (err)
			return err;
	}
	if (guessed)
		survey_remark(
			survey, REMARK_WARNING,
			"%s port%s of %s heard no LLDP; a leaf that no file names is told by its gateway or subnet",
			format_count(guessed).text, plural(guessed), source->name);
	return 0;
}
