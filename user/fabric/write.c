// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The native topology format, a line per node and link. YAML's flow style is JSON once every
 * string is quoted, so one writer does both.
 */
#include <string.h>

#include "user/fabric/topology.h"
#include "user/lib/units.h"

struct writer {
	FILE *out;
	bool json;
	const char *separator; /* before the next entry */
};

static bool is_plain(const char *text)
{
	/* Words that some YAML reader takes for a null or a truth value. */
	static const char *const reserved[] = { "null", "true", "false", "yes", "no",
						"on",	"off",	"y",	 "n" };

	for (size_t i = 0; i < ARRAY_SIZE(reserved); i++)
		if (!strcasecmp(text, reserved[i]))
			return false;
	return (text[0] | 0x20) >= 'a' && (text[0] | 0x20) <= 'z' &&
	       !text[strspn(text,
			    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./")];
}

static void put_string(struct writer *writer, const char *text)
{
	if (!writer->json && is_plain(text)) {
		fputs(text, writer->out);
		return;
	}
	fputc('"', writer->out);
	for (; *text; text++)
		if ((uint8_t)*text < ' ')
			fprintf(writer->out, "\\u%04x", *text);
		else
			fprintf(writer->out, "%s%c", *text == '"' || *text == '\\' ? "\\" : "",
				*text);
	fputc('"', writer->out);
}

/* Starts an entry. `key` is NULL in a list. */
static void put_key(struct writer *writer, const char *key)
{
	fputs(TAKE(writer->separator, ", "), writer->out);
	if (key) {
		put_string(writer, key);
		fputs(": ", writer->out);
	}
}

static void put_open(struct writer *writer, const char *key, char bracket)
{
	put_key(writer, key);
	fputc(bracket, writer->out);
	writer->separator = "";
}

static void put_close(struct writer *writer, char bracket)
{
	fputc(bracket, writer->out);
	writer->separator = ", ";
}

static void put_text(struct writer *writer, const char *key, const char *text)
{
	AUTO_FREE char *escaped = text && !is_printable(text) ? printable(text) : NULL;

	if (!text)
		return;
	put_key(writer, key);
	put_string(writer, escaped ? escaped : text);
}

static void put_number(struct writer *writer, const char *key, uint32_t number)
{
	put_key(writer, key);
	fprintf(writer->out, "%u", number);
}

static void put_flag(struct writer *writer, const char *key, bool set)
{
	if (!set)
		return;
	put_key(writer, key);
	fputs("true", writer->out);
}

static void put_sid(struct writer *writer, const char *key, const struct sid *sid)
{
	if (!sid->len)
		return;
	put_key(writer, key);
	fprintf(writer->out, "\"%s/%u\"", format_address(&sid->addr).text, sid->len);
}

static void put_port(struct writer *writer, const char *name, const struct port_detail *detail)
{
	put_open(writer, name, '{');
	put_sid(writer, "sid", &detail->sid);
	if (detail->address_count) {
		put_open(writer, "addresses", '[');
		for (uint32_t i = 0; i < detail->address_count; i++)
			put_text(writer, NULL, format_address(&detail->addresses[i]).text);
		put_close(writer, ']');
	}
	if (detail->has_gateway)
		put_text(writer, "gateway_mac", format_mac(detail->gateway_mac).text);
	if (detail->ifindex)
		put_number(writer, "ifindex", detail->ifindex);
	if (detail->mirrored)
		put_number(writer, "mirror_session", detail->mirror_session);
	put_text(writer, "vrf", detail->vrf);
	put_close(writer, '}');
}

static void put_node(struct writer *writer, const struct topology *topology, uint32_t id)
{
	const struct topo_node *node = &topology->nodes.items[id];
	bool any_port = false;

	put_open(writer, node_name(topology, id), '{');
	put_text(writer, "role", role_name(node->role));
	put_text(writer, "rack", node->rack);
	put_sid(writer, "sid", &node->sid);
	put_sid(writer, "decap_sid", &node->decap_sid);
	put_text(writer, "decap_vrf", node->decap_vrf);
	put_flag(writer, "usd", node->usd);
	put_flag(writer, "srh", node->srh);
	if (!addr_is_zero(&node->agent))
		put_text(writer, "agent", format_address(&node->agent).text);
	put_flag(writer, "drained", node->drained);
	for (uint32_t port = node->first_port; port != NONE;
	     port = topology->ports.items[port].next) {
		if (!topology->ports.items[port].detail)
			continue;
		if (!any_port)
			put_open(writer, "ports", '{');
		writer->separator = TAKE(any_port, true) ? ",\n    " : "\n    ";
		put_port(writer, port_short_name(topology, port), port_detail(topology, port));
	}
	fputs(any_port ? "}}" : "}", writer->out);
}

static void put_link(struct writer *writer, const struct topology *topology,
		     const struct topo_link *link)
{
	bool giga = link->speed_bps >= 1000000000;

	put_open(writer, NULL, '{');
	put_open(writer, "endpoints", '[');
	put_text(writer, NULL, port_name(topology, link->ends[0]));
	put_text(writer, NULL, port_name(topology, link->ends[1]));
	put_close(writer, ']');
	if (link->speed_bps) {
		put_key(writer, "speed");
		fprintf(writer->out, writer->json ? "\"%.13g%c\"" : "%.13g%c",
			(double)link->speed_bps / (giga ? 1e9 : 1e6), giga ? 'G' : 'M');
	}
	put_text(writer, "label", link->label);
	put_flag(writer, "drained", link->drained);
	put_close(writer, '}');
}

static void put_choices(struct writer *writer, const struct probe_choices *choices)
{
	put_open(writer, "probes", '{');
	if (choices->classes) {
		put_open(writer, "dscp", '[');
		for (uint32_t dscp = 0; dscp < 64; dscp++)
			if (choices->classes >> dscp & 1)
				put_number(writer, NULL, dscp);
		put_close(writer, ']');
	}
	put_flag(writer, "bare", choices->bare);
	put_flag(writer, "loops", choices->loops);
	put_flag(writer, "peers", choices->peers);
	put_close(writer, '}');
}

/* The top level and its two sections are in block style, which has no brackets or commas. */
static struct writer *on_new_line(struct writer *writer, bool first, const char *yaml_start)
{
	fputs(writer->json && !first ? ",\n" : "\n", writer->out);
	writer->separator = writer->json && yaml_start[0] ? "  " : yaml_start;
	return writer;
}

static void put_section(struct writer *writer, const char *key, const char *bracket, bool bracketed)
{
	on_new_line(writer, false, "");
	put_string(writer, key);
	fprintf(writer->out, ":%s%s", bracketed ? " " : "", bracketed ? bracket : "");
}

void topology_write(const struct topology *topology, bool as_json, FILE *out)
{
	struct writer writer = { out, as_json, as_json ? "{" : "" };
	bool bracket_nodes = as_json || !topology->nodes.count,
	     bracket_links = as_json || !topology->links.count;

	put_number(&writer, "version", TOPOLOGY_VERSION);
	put_number(on_new_line(&writer, false, ""), "block_bits", topology->block_bits);
	if (topology->dscp >= 0)
		put_number(on_new_line(&writer, false, ""), "dscp", topology->dscp);

	if (topology->probes.classes || topology->probes.bare || topology->probes.loops ||
	    topology->probes.peers)
		put_choices(on_new_line(&writer, false, ""), &topology->probes);
	put_section(&writer, "nodes", "{", bracket_nodes);
	for (uint32_t node = 0; node < topology->nodes.count; node++)
		put_node(on_new_line(&writer, !node, "  "), topology, node);
	fputs(bracket_nodes ? "}" : "", out);

	put_section(&writer, "links", "[", bracket_links);
	for (size_t link = 0; link < topology->links.count; link++)
		put_link(on_new_line(&writer, !link, "  - "), topology,
			 &topology->links.items[link]);
	fputs(bracket_links ? "]" : "", out);
	fputs(as_json ? "}\n" : "\n", out);
}
