// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The native topology format, from YAML or JSON. */
#include <string.h>

#include "maps/address.h"
#include "user/fabric/topology.h"
#include "user/lib/input/yaml.h"

#define MAX_NAME_BYTES 255
#define USUAL_USID_BITS 16
/* Stands for the length of a SID until block_bits is known, which may come last in the file. */
#define LENGTH_OMITTED UINT8_MAX

static int check_name(const struct doc *doc, const char *what, const char *name, size_t len)
{
	if (!len || len > MAX_NAME_BYTES || !is_printable(name) || name[0] == ' ' ||
	    name[len - 1] == ' ')
		return doc_fail(
			doc,
			"\"%.100s\" cannot name a %s; use 1 to %d printable bytes with no blank at either end",
			name, what, MAX_NAME_BYTES);
	return 0;
}

static int check_room(const struct topology *topology, const struct doc *doc)
{
	if (topology->nodes.count > TOPOLOGY_MAX_NODES ||
	    topology->ports.count > TOPOLOGY_MAX_PORTS)
		return doc_fail(doc, "the topology is over the limit of %s nodes or %s ports",
				format_count(TOPOLOGY_MAX_NODES).text,
				format_count(TOPOLOGY_MAX_PORTS).text);
	return 0;
}

static int read_sid(const struct doc *doc, struct sid *sid)
{
	int len;

	if (!doc)
		return 0;
	if (parse_address(doc->text, &sid->addr, &len) || addr_is_ipv4(&sid->addr) || !len)
		return doc_fail(
			doc,
			"bad prefix \"%.100s\" for %s; write an IPv6 prefix such as \"fcbb:bbbb:10::/48\"",
			doc->text, doc->key);
	sid->len = len < 0 ? LENGTH_OMITTED : len;
	sid->line = doc->line;
	return 0;
}

static int read_addresses(struct topology *topology, const struct doc *doc,
			  struct port_detail *detail)
{
	const struct doc *entry = doc && doc->kind == DOC_LIST ? doc->first : doc;
	union fp_addr *addresses;
	int err = 0;

	if (!entry)
		return 0;
	/* One address needs no brackets. */
	detail->address_count = entry == doc ? 1 : doc_count(doc);
	addresses = arena_alloc(&topology->arena, detail->address_count * sizeof(*addresses));
	detail->addresses = addresses;
	for (uint32_t i = 0; i < detail->address_count && !err; i++, entry = entry->next)
		err = doc_read_value(
			entry, &(struct field){ .type = FIELD_ADDRESS, .value = &addresses[i] });
	return err;
}

static int read_port(struct topology *topology, uint32_t node, const struct doc *doc)
{
	const struct doc *sid = NULL, *addresses = NULL, *gateway = NULL;
	const char *vrf = NULL;
	uint64_t ifindex = 0, session = UINT64_MAX;
	const struct field fields[] = {
		{ "sid", FIELD_SCALAR, &sid },
		{ "addresses", FIELD_ANY, &addresses },
		{ "gateway_mac", FIELD_SCALAR, &gateway },
		{ "ifindex", FIELD_COUNT, &ifindex, .max = UINT32_MAX },
		{ "mirror_session", FIELD_COUNT, &session, .max = UINT32_MAX },
		{ "vrf", FIELD_TEXT, &vrf },
	};
	struct port_detail *detail;
	int err = check_name(doc, "port", doc->key, strlen(doc->key));

	if (!err)
		err = doc_read(doc, fields, DOC_STRICT);
	if (err)
		return err;
	detail = topology_edit_port(topology, topology_add_port(topology, node, doc->key));
	if (detail->line)
		return doc_fail(doc,
				"port %s:%s is declared twice, first on line %u; merge the two",
				node_name(topology, node), doc->key, detail->line);
	detail->line = doc->line;
	detail->ifindex = ifindex;
	detail->mirrored = session != UINT64_MAX;
	detail->mirror_session = session;
	detail->vrf = arena_strdup(&topology->arena, vrf);
	detail->has_gateway = gateway;
	err = gateway ? doc_expect(gateway, parse_mac(gateway->text, detail->gateway_mac)) : 0;
	if (!err)
		err = read_sid(sid, &detail->sid);
	return err ? err : read_addresses(topology, addresses, detail);
}

static int read_role(const struct doc *doc, enum role *role)
{
	for (*role = ROLE_HOST; *role < ROLE_COUNT; (*role)++)
		if (!strcasecmp(doc->text, role_name(*role)))
			return 0;
	return doc_expect(doc, "host, leaf, spine or switch");
}

static int declare_node(struct topology *topology, const struct doc *doc, uint32_t *id)
{
	int err = check_name(doc, "node", doc->key, strlen(doc->key));

	if (err)
		return err;
	if (strchr(doc->key, ':'))
		return doc_fail(
			doc,
			"node \"%s\" has a colon in its name, which is where \"node:port\" splits; rename it",
			doc->key);
	*id = topology_add_node(topology, doc->key, strlen(doc->key));
	if (topology->nodes.items[*id].role)
		return doc_fail(doc,
				"node %s is declared twice, first on line %u; rename or remove one",
				doc->key, topology->nodes.items[*id].line);
	topology->nodes.items[*id].line = doc->line;
	return 0;
}

static int describe_node(struct topology *topology, uint32_t id, const struct doc *doc)
{
	const struct doc *role = NULL, *sid = NULL, *decap_sid = NULL, *ports = NULL;
	struct topo_node *node = &topology->nodes.items[id];
	const struct field fields[] = {
		{ "role", FIELD_SCALAR, &role, .required = true },
		{ "sid", FIELD_SCALAR, &sid },
		{ "decap_sid", FIELD_SCALAR, &decap_sid },
		{ "decap_vrf", FIELD_TEXT, &node->decap_vrf },
		{ "usd", FIELD_BOOL, &node->usd },
		{ "srh", FIELD_BOOL, &node->srh },
		{ "rack", FIELD_TEXT, &node->rack },
		{ "agent", FIELD_ADDRESS, &node->agent },
		{ "drained", FIELD_BOOL, &node->drained },
		{ "ports", FIELD_MAP, &ports },
	};
	int err = doc_read(doc, fields, DOC_STRICT);

	if (err)
		return err;
	node->decap_vrf = arena_strdup(&topology->arena, node->decap_vrf);
	node->rack = arena_strdup(&topology->arena, node->rack);
	err = read_role(role, &node->role);
	if (!err)
		err = read_sid(sid, &node->sid);
	if (!err)
		err = read_sid(decap_sid, &node->decap_sid);
	doc_for_each(port, ports)
		err = err ? err : read_port(topology, id, port);
	return err;
}

static int read_node(void *topology, const struct doc *doc)
{
	uint32_t id;
	int err = declare_node(topology, doc, &id);

	if (!err)
		err = describe_node(topology, id, doc);
	return err ? err : check_room(topology, doc);
}

static int read_endpoint(struct topology *topology, const struct doc *doc, uint32_t *port)
{
	const char *colon = doc->kind == DOC_SCALAR ? strchr(doc->text, ':') : NULL;
	const struct topo_link *earlier;
	uint32_t node;
	int err;

	if (!colon)
		return doc_fail(
			doc,
			"endpoint \"%.100s\" is not a port; write \"node:port\", with no blank after the colon",
			doc->text ? doc->text : "");
	err = check_name(doc, "node", doc->text, colon - doc->text);
	if (!err)
		err = check_name(doc, "port", colon + 1, strlen(colon + 1));
	if (err)
		return err;
	node = topology_add_node(topology, doc->text, colon - doc->text);
	if (!topology->nodes.items[node].line)
		topology->nodes.items[node].line = doc->line;
	*port = topology_add_port(topology, node, colon + 1);
	earlier = port_link(topology, *port);
	if (earlier)
		return doc_fail(
			doc,
			"port %s is used twice: line %u links it to %s; a port takes one cable, so correct one of the two",
			doc->text, earlier->line, port_name(topology, port_peer(topology, *port)));
	return 0;
}

static int read_link(void *context, const struct doc *doc)
{
	struct topology *topology = context;
	struct topo_link link = { .line = doc->line };
	const struct doc *endpoints = NULL;
	const struct field fields[] = {
		{ "endpoints", FIELD_LIST, &endpoints, .required = true },
		{ "speed", FIELD_SPEED, &link.speed_bps },
		{ "label", FIELD_TEXT, &link.label },
		{ "drained", FIELD_BOOL, &link.drained },
	};
	int err = doc_read(doc, fields, DOC_STRICT);

	if (err)
		return err;
	if (doc_count(endpoints) != 2)
		return doc_fail(endpoints, "a link has %zu endpoints; list exactly two",
				doc_count(endpoints));
	err = read_endpoint(topology, endpoints->first, &link.ends[0]);
	if (!err)
		err = read_endpoint(topology, endpoints->first->next, &link.ends[1]);
	if (err)
		return err;
	if (link.ends[0] == link.ends[1])
		return doc_fail(endpoints,
				"port %s is used twice, as both ends of one link; correct one end",
				endpoints->first->text);
	link.label = arena_strdup(&topology->arena, link.label);
	topology_add_link(topology, &link);
	return check_room(topology, doc);
}

static void complete_sid(const struct topology *topology, struct sid *sid)
{
	if (sid->len == LENGTH_OMITTED)
		sid->len = MIN(topology->block_bits + USUAL_USID_BITS, 128);
}

static int read_choices(const struct doc *doc, struct probe_choices *choices)
{
	const struct doc *classes = NULL;
	const struct field fields[] = {
		{ "dscp", FIELD_ANY, &classes },
		{ "bare", FIELD_BOOL, &choices->bare },
		{ "loops", FIELD_BOOL, &choices->loops },
		{ "peers", FIELD_BOOL, &choices->peers },
	};
	int err = doc_read(doc, fields, DOC_STRICT);

	/* One class needs no brackets. */
	for (const struct doc *entry = classes && classes->kind == DOC_LIST ? classes->first :
									      classes;
	     entry && !err; entry = entry == classes ? NULL : entry->next) {
		uint64_t dscp = 0;

		err = doc_read_value(
			entry, &(struct field){ .type = FIELD_COUNT, .value = &dscp, .max = 63 });
		choices->classes |= 1ULL << dscp % 64;
	}
	return err;
}

static int read_top(void *context, const struct doc *top)
{
	uint64_t version = TOPOLOGY_VERSION, dscp = UINT64_MAX;
	const struct doc *nodes, *links, *block = NULL, *probes = NULL;
	uint64_t block_bits = DEFAULT_BLOCK_BITS;
	struct topology *topology = context;
	const struct field fields[] = {
		{ "version", FIELD_COUNT, &version },
		{ "block_bits", FIELD_SCALAR, &block },
		{ "dscp", FIELD_COUNT, &dscp, .max = 63 },
		{ "probes", FIELD_MAP, &probes },
		{ "nodes", FIELD_MAP, &nodes, .required = true },
		{ "links", FIELD_LIST, &links, .required = true },
	};
	/* The version is read first, since a newer file may have keys that we do not know. */
	int err = doc_read_fields(top, fields, 1, DOC_LENIENT);

	if (!err && version == TOPOLOGY_VERSION)
		err = doc_read(top, fields, DOC_STRICT);
	if (!err && probes)
		err = read_choices(probes, &topology->probes);
	if (err)
		return err;
	if (version != TOPOLOGY_VERSION)
		return doc_fail(
			top,
			"this is topology version %s, and this fabprobe reads version %d; upgrade fabprobe",
			format_count(version).text, TOPOLOGY_VERSION);
	if (block && (parse_count(block->text, &block_bits) || !block_bits || block_bits > 112 ||
		      block_bits % 8))
		return doc_expect(block, "a multiple of 8 from 8 to 112");

	topology->block_bits = block_bits;
	topology->dscp = dscp == UINT64_MAX ? -1 : (int)dscp;
	vec_for_each(node, &topology->nodes) {
		complete_sid(topology, &node->sid);
		complete_sid(topology, &node->decap_sid);
	}
	vec_for_each(detail, &topology->details)
		complete_sid(topology, &detail->sid);
	topology_finish(topology);
	return topology_check(topology);
}

int topology_read_from(const struct yaml_source *source, struct topology **result)
{
	static const struct yaml_section sections[] = {
		{ "nodes", DOC_MAP, read_node },
		{ "links", DOC_LIST, read_link },
	};
	static const struct yaml_schema schema = { sections, ARRAY_SIZE(sections), read_top };
	AUTO_TOPOLOGY struct topology *topology = topology_new(source->name);
	int err = yaml_read_from(source, &schema, topology);

	if (!err)
		*result = TAKE(topology, NULL);
	return err;
}
