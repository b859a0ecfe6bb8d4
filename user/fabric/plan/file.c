// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A node's plan as JSON. */
#include <string.h>

#include "maps/address.h"
#include "user/fabric/plan/plan.h"
#include "user/fabric/route.h"
#include "user/lib/input/yaml.h"
#include "user/lib/units.h"

#define IPV4_MAPPED_BITS 96
#define MAX_SWEEP_MS (7 * 24 * 3600 * 1000ULL)

void plan_free(struct plan *plan)
{
	vec_free(&plan->ports);
	vec_free(&plan->paths);
	vec_free(&plan->callers);
	vec_free(&plan->blocks);
	vec_free(&plan->prefixes);
	arena_free(&plan->arena);
}

struct plan_path *plan_find_path(const struct plan *plan, const char *port,
				 const union fp_addr *destination)
{
	vec_for_each(path, &plan->paths)
		if (addr_equal(&path->addressing.destination, destination) &&
		    !strcmp(path->route[0], port))
			return path;
	return NULL;
}

static void write_addresses(struct json *json, const char *key, const union fp_addr *addresses,
			    size_t count)
{
	if (!count)
		return;
	json_list(json, key);
	for (size_t i = 0; i < count; i++)
		json_address(json, NULL, &addresses[i]);
	json_list_end(json);
}

static void write_routing(const struct plan *plan, struct json *json)
{
	CLEANUP(arena_free) struct arena arena = {};

	if (plan->id)
		json_text(json, "id",
			  arena_printf(&arena, "%016llx", (unsigned long long)plan->id));
	json_count_if(json, "sweep_ms", plan->sweep_ns / FP_NS_PER_MS);
	if (!plan->prefixes.count)
		return;
	json_list(json, "prefixes");
	vec_for_each(prefix, &plan->prefixes)
		json_text(json, NULL,
			  arena_printf(&arena, "%s/%d", format_address(&prefix->address).text,
				       prefix->len - (addr_is_ipv4(&prefix->address) ?
							      IPV4_MAPPED_BITS :
							      0)));
	json_list_end(json);
}

static void write_far_leaves(const struct plan *plan, struct json *json)
{
	json_list(json, "far_leaves");
	vec_for_each(path, &plan->paths) {
		if (!path->far_leaf_count)
			continue;
		json_object(json, NULL);
		json_text(json, "port", path->route[0]);
		json_address(json, "destination", &path->addressing.destination);
		json_list(json, "egresses");
		for (size_t i = 0; i < path->far_leaf_count; i++) {
			json_list(json, NULL);
			json_text(json, NULL, path->far_leaves[i].port);
			json_address(json, NULL, &path->far_leaves[i].destination);
			json_list_end(json);
		}
		json_list_end(json);
		json_object_end(json);
	}
	json_list_end(json);
}

void plan_write_header(const struct plan *plan, struct json *json)
{
	json_text(json, "format", PLAN_FORMAT);
	json_count(json, "version", PLAN_VERSION);
	json_text(json, "node", plan->node);
	json_count(json, "block_bits", plan->block_bits);
	write_addresses(json, "blocks", plan->blocks.items, plan->blocks.count);
	write_addresses(json, "callers", plan->callers.items, plan->callers.count);
	write_routing(plan, json);
	write_far_leaves(plan, json);
	json_list(json, "ports");
	vec_for_each(port, &plan->ports) {
		json_object(json, NULL);
		json_text(json, "name", port->name);
		json_count_if(json, "speed_bps", port->speed_bps);
		if (port->has_gateway)
			json_text(json, "gateway_mac", format_mac(port->gateway_mac).text);
		json_object_end(json);
	}
	json_list_end(json);
}

static void write_addressing(const struct addressing *to, struct json *json)
{
	json_address(json, "destination", &to->destination);
	json_address(json, "source", &to->source);
	write_addresses(json, "segments", to->segments, to->segment_count);
	json_address(json, "inner_destination", &to->inner_destination);
	json_address(json, "inner_source", &to->inner_source);
	if (to->return_carrier.words[0])
		json_address(json, "return_carrier", &to->return_carrier);
	if (to->bare)
		json_bool(json, "bare", true);
	json_count(json, "dscp", to->dscp);
	json_count_if(json, "flow_label", to->flow_label);
	json_count(json, "source_port", to->source_port);
}

void plan_write_paths(const struct plan *plan, struct json *json)
{
	vec_for_each(path, &plan->paths) {
		json_object(json, NULL);
		json_text(json, "node", plan->node);
		json_texts(json, "route", path->route, path->route_len);
		json_text_if(json, "via", path->via);
		json_count_if(json, "turn", path->turn);
		json_count(json, "period", path->period);
		json_count_if(json, "quiet_period", path->quiet_period);
		if (path->standby)
			json_bool(json, "standby", true);
		write_addressing(&path->addressing, json);
		json_object_end(json);
	}
}

static int read_addresses(const struct doc *list, size_t most, union fp_addr *addresses)
{
	int err = doc_count(list) > most ?
			  doc_fail(list, "%s has over %zu addresses", list->key, most) :
			  0;

	doc_for_each(entry, list)
		err = err ? err :
			    doc_read_value(entry, &(struct field){ .type = FIELD_ADDRESS,
								   .value = addresses++ });
	return err;
}

static int read_addressing(const struct doc *doc, struct addressing *to)
{
	uint64_t dscp = 0, flow_label = 0, source_port = PROBE_SOURCE_PORT;
	const struct doc *segments = NULL;
	const struct field fields[] = {
		{ "destination", FIELD_ADDRESS, &to->destination, .required = true },
		{ "source", FIELD_ADDRESS, &to->source, .required = true },
		{ "segments", FIELD_LIST, &segments },
		{ "inner_destination", FIELD_ADDRESS, &to->inner_destination, .required = true },
		{ "inner_source", FIELD_ADDRESS, &to->inner_source, .required = true },
		{ "return_carrier", FIELD_ADDRESS, &to->return_carrier },
		{ "bare", FIELD_BOOL, &to->bare },
		{ "dscp", FIELD_COUNT, &dscp, .max = 63 },
		{ "flow_label", FIELD_COUNT, &flow_label, .max = 0xfffff },
		{ "source_port", FIELD_COUNT, &source_port, .max = UINT16_MAX },
	};
	int err = doc_read(doc, fields, DOC_LENIENT);

	if (err)
		return err;
	if (addr_is_ipv4(&to->source) != addr_is_ipv4(&to->destination) ||
	    (addr_is_ipv4(&to->source) && (!to->bare || segments)))
		return doc_fail(
			doc, "an IPv4 probe must be bare, without segments, and IPv4 at both ends");
	to->dscp = dscp;
	to->flow_label = flow_label;
	to->source_port = source_port;
	to->segment_count = doc_count(segments);
	return read_addresses(segments, PLAN_MAX_SEGMENTS, to->segments);
}

static int read_route(struct plan *plan, const struct doc *route, struct plan_path *path)
{
	doc_for_each(port, route) {
		if (path->route_len == FP_MAX_ROUTE)
			return doc_fail(route, "a route has over %d ports", FP_MAX_ROUTE);
		if (port->kind != DOC_NULL &&
		    (port->kind != DOC_SCALAR || !strchr(port->text, ':')))
			return doc_fail(
				port,
				"a route has something other than \"node:port\" or null in it");
		path->route[path->route_len++] =
			port->kind ? arena_strdup(&plan->arena, port->text) : NULL;
	}
	if (path->route_len < 2 || !path->route[0])
		return doc_fail(
			route,
			"a route must start with the port it leaves by, and have two or more");
	return 0;
}

static int read_path(void *context, const struct doc *doc)
{
	struct plan_path path = {};
	const struct doc *route = NULL;
	struct plan *plan = context;
	uint64_t period = 1, quiet_period = 0, turn = 0;
	const struct field fields[] = {
		{ "route", FIELD_LIST, &route, .required = true },
		{ "period", FIELD_COUNT, &period, .max = PLAN_MAX_PERIOD },
		{ "quiet_period", FIELD_COUNT, &quiet_period, .max = PLAN_MAX_PERIOD },
		{ "via", FIELD_TEXT, &path.via },
		{ "turn", FIELD_COUNT, &turn },
		{ "standby", FIELD_BOOL, &path.standby },
	};
	int err = doc_read(doc, fields, DOC_LENIENT);

	if (!err)
		err = read_addressing(doc, &path.addressing);
	if (!err)
		err = read_route(plan, route, &path);
	if (err)
		return err;
	if (!period)
		return doc_fail(doc, "period is 0; write 1 or more");
	if (plan->paths.count == FP_MAX_PATHS)
		return doc_fail(doc, "the plan has over %d paths, the limit for one node",
				FP_MAX_PATHS);
	if (turn && !route_turns_at(path.route, path.route_len, turn))
		return doc_fail(
			doc,
			"turn is %s, and the route does not leave a port there that it has just entered",
			format_count(turn).text);
	path.via = arena_strdup(&plan->arena, path.via);
	path.turn = turn;
	path.period = period;
	path.quiet_period = quiet_period;
	vec_push(&plan->paths, path);
	return 0;
}

static int read_port(struct plan *plan, const struct doc *doc)
{
	const struct doc *gateway = NULL;
	struct plan_port port = {};
	const struct field fields[] = {
		{ "name", FIELD_TEXT, &port.name, .required = true },
		{ "speed_bps", FIELD_COUNT, &port.speed_bps, .max = MAX_SPEED_BPS },
		{ "gateway_mac", FIELD_SCALAR, &gateway },
	};
	int err = doc_read(doc, fields, DOC_LENIENT);

	if (!err && gateway)
		err = doc_expect(gateway, parse_mac(gateway->text, port.gateway_mac));
	if (err)
		return err;
	if (port.speed_bps && port.speed_bps < MIN_SPEED_BPS)
		return doc_fail(doc, "speed_bps is below 1M; it is in bits per second");
	if (plan->ports.count == FP_MAX_PORTS)
		return doc_fail(doc, "the plan has over %d ports, the limit for one node",
				FP_MAX_PORTS);
	port.name = arena_strdup(&plan->arena, port.name);
	port.has_gateway = gateway;
	vec_push(&plan->ports, port);
	return 0;
}

static int find_ports(struct plan *plan, const struct doc *top)
{
	vec_for_each(path, &plan->paths) {
		const char *name = strchr(path->route[0], ':') + 1;

		while (path->port < plan->ports.count &&
		       strcmp(plan->ports.items[path->port].name, name) != 0)
			path->port++;
		if (path->port == plan->ports.count)
			return doc_fail(top,
					"a route starts at %s, which is not among the plan's ports",
					path->route[0]);
	}
	return 0;
}

static int read_egress(const struct doc *doc, struct fp_far_leaf_route *route)
{
	if (doc->kind != DOC_LIST || doc_count(doc) != 2 || doc->first->kind != DOC_SCALAR ||
	    strlen(doc->first->text) >= sizeof(route->port))
		return doc_fail(
			doc,
			"write each of egresses as [PORT, ADDRESS], with a port's name of under %zu bytes",
			sizeof(route->port));
	COPY_TEXT(route->port, doc->first->text);
	return doc_read_value(doc->first->next, &(struct field){ .type = FIELD_ADDRESS,
								 .value = &route->destination });
}

/* `room` is how many more the node can take. Those of a path that has been deleted go with it. */
static int read_far_leaves(struct plan *plan, const struct doc *doc, size_t *room)
{
	const struct doc *egresses = NULL;
	union fp_addr destination = {};
	const char *port = "";
	const struct field fields[] = {
		{ "port", FIELD_TEXT, &port, .required = true },
		{ "destination", FIELD_ADDRESS, &destination, .required = true },
		{ "egresses", FIELD_LIST, &egresses, .required = true },
	};
	int err = doc_read(doc, fields, DOC_LENIENT);
	struct plan_path *path = err ? NULL : plan_find_path(plan, port, &destination);

	if (!path)
		return err;
	if (!plan_path_takes_far_leaves(path) || path->far_leaves)
		return doc_fail(
			doc,
			"far_leaves takes one entry for each path, and only paths that turn round at a spine");
	if (doc_count(egresses) > *room)
		return doc_fail(doc, "the plan has over %d far leaves, the limit for one node",
				FP_MAX_FAR_LEAVES);
	*room -= doc_count(egresses);
	path->far_leaves =
		arena_alloc(&plan->arena, doc_count(egresses) * sizeof(*path->far_leaves));
	doc_for_each(egress, egresses)
		err = err ? err : read_egress(egress, &path->far_leaves[path->far_leaf_count++]);
	return err;
}

static int read_prefix(struct plan *plan, const struct doc *doc)
{
	struct plan_prefix prefix = {};
	int len = -1;

	if (doc->kind != DOC_SCALAR || parse_address(doc->text, &prefix.address, &len) || len < 0)
		return doc_fail(doc,
				"prefixes has something other than a prefix, such as 10.0.0.0/16");
	if (plan->prefixes.count == PLAN_MAX_PREFIXES)
		return doc_fail(doc, "the plan has over %d prefixes", PLAN_MAX_PREFIXES);
	prefix.len = len + (strchr(doc->text, ':') ? 0 : IPV4_MAPPED_BITS);
	vec_push(&plan->prefixes, prefix);
	return 0;
}

static int read_routing(struct plan *plan, const struct doc *top)
{
	const struct doc *prefixes = NULL, *id = NULL;
	uint64_t sweep_ms = 0;
	const struct field fields[] = {
		{ "id", FIELD_SCALAR, &id },
		{ "sweep_ms", FIELD_COUNT, &sweep_ms, .max = MAX_SWEEP_MS },
		{ "prefixes", FIELD_LIST, &prefixes },
	};
	int err = doc_read(top, fields, DOC_LENIENT);
	char *end = NULL;

	plan->sweep_ns = sweep_ms * FP_NS_PER_MS;
	plan->id = !err && id ? strtoull(id->text, &end, 16) : 0;
	if (end && *end)
		return doc_fail(id, "id is \"%.100s\"; write hexadecimal digits", id->text);
	doc_for_each(prefix, prefixes)
		err = err ? err : read_prefix(plan, prefix);
	return err;
}

static int read_top(void *context, const struct doc *top)
{
	const struct doc *ports = NULL, *paths, *callers = NULL, *blocks = NULL, *far_leaves = NULL;
	size_t far_leaf_room = FP_MAX_FAR_LEAVES;
	struct plan *plan = context;
	uint64_t version = 0, block_bits = 32;
	const char *format = "";
	const struct field fields[] = {
		{ "format", FIELD_TEXT, &format },
		{ "version", FIELD_COUNT, &version },
		{ "node", FIELD_TEXT, &plan->node, .required = true },
		{ "block_bits", FIELD_COUNT, &block_bits, .max = 128 },
		{ "blocks", FIELD_LIST, &blocks },
		{ "callers", FIELD_LIST, &callers },
		{ "far_leaves", FIELD_LIST, &far_leaves },
		{ "ports", FIELD_LIST, &ports, .required = true },
		{ "paths", FIELD_LIST, &paths, .required = true },
	};
	int err = doc_read_fields(top, fields, 2, DOC_LENIENT);

	if (!err && strcmp(format, PLAN_FORMAT) != 0)
		return doc_fail(
			top,
			"this is not one node's plan; make those with `fabprobe plan -t TOPOLOGY --out DIR`, or give a topology with -t");
	if (!err && version != PLAN_VERSION)
		return doc_fail(
			top,
			"this is plan version %s, and this fabprobe reads version %d; upgrade fabprobe",
			format_count(version).text, PLAN_VERSION);
	if (!err)
		err = doc_read(top, fields, DOC_LENIENT);
	doc_for_each(port, ports)
		err = err ? err : read_port(plan, port);
	if (err)
		return err;
	plan->node = arena_strdup(&plan->arena, plan->node);
	plan->block_bits = block_bits;
	vec_reserve(&plan->blocks, doc_count(blocks));
	vec_reserve(&plan->callers, doc_count(callers));
	plan->blocks.count = doc_count(blocks);
	plan->callers.count = doc_count(callers);
	err = read_addresses(blocks, FP_REFLECT_BLOCKS, plan->blocks.items);
	if (!err)
		err = read_addresses(callers, FP_KNOWN_MAX, plan->callers.items);
	if (!err)
		err = read_routing(plan, top);
	doc_for_each(entry, far_leaves)
		err = err ? err : read_far_leaves(plan, entry, &far_leaf_room);
	return err ? err : find_ports(plan, top);
}

int plan_read(const char *path, struct plan *plan)
{
	static const struct yaml_section paths = { "paths", DOC_LIST, read_path };

	return yaml_read(path, &(struct yaml_schema){ &paths, 1, read_top }, plan);
}
