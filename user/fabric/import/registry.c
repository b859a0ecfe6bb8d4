// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/fabric/import/registry.h"

#include <ctype.h>
#include <string.h>

#include "user/lib/input/words.h"

/* The lanes of a port, by which SONiC numbers its ports unless it lists them. */
#define USUAL_LANES 4
#define MAX_DOTS 6

static enum role role_in(const char *text)
{
	if (has_part(text, WORDS("superspine", "super-spine", "super_spine")) ||
	    has_word(text, WORDS("core")))
		return ROLE_SWITCH;
	if (has_part(text, WORDS("spine")))
		return ROLE_SPINE;
	if (has_part(text, WORDS("leaf", "torrouter")) || has_word(text, WORDS("tor")))
		return ROLE_LEAF;
	if (has_part(text, WORDS("switch", "router", "devsonic", "fanout")))
		return ROLE_SWITCH;
	return has_part(text, WORDS("host", "server", "client", "gpu", "dgx", "compute", "ixia")) ||
			       has_word(text, WORDS("h", "serv", "node")) ?
		       ROLE_HOST :
		       ROLE_UNDECLARED;
}

static bool means_management(const char *text)
{
	return has_part(text, WORDS("mgmt", "management", "console", "netq", "power strip",
				    "power distribution")) ||
	       has_word(text, WORDS("oob", "pdu", "bmc", "ipmi", "fake"));
}

static char *lower_case(struct arena *arena, const char *text)
{
	char *copy = arena_strdup(arena, text);

	for (char *at = copy; *at; at++)
		*at = (char)tolower((uint8_t)*at);
	return copy;
}

static uint32_t new_node(struct registry *registry, const char *name)
{
	vec_push(&registry->nodes, { .name = name,
				     .full_name = name,
				     .management = means_management(name),
				     .id = NONE });
	host_index_add(&registry->host_names, name, registry->nodes.count - 1);
	return registry->nodes.count - 1;
}

static uint32_t identify(struct registry *registry, const char *name)
{
	uint32_t number = host_index_find(&registry->host_names, name);
	bool ambiguous = number == HOST_AMBIGUOUS;
	struct known_node *node;

	/* "gpu1" may stand for "gpu1.dc1", but then not for "gpu1.dc2" as well. */
	if (number == NONE || ambiguous ||
	    !host_names_match(registry->nodes.items[number].full_name, name)) {
		number = new_node(registry, name);
		registry->nodes.items[number].ambiguous = ambiguous;
		return number;
	}
	node = &registry->nodes.items[number];
	if (strlen(name) > strlen(node->full_name))
		node->full_name = name;
	if (!node->own && strlen(name) < strlen(node->name)) {
		node->name = name;
		node->management = means_management(name);
	}
	return number;
}

uint32_t registry_node_number(struct registry *registry, const char *name)
{
	uint32_t spelling = names_add(&registry->node_spellings, name, strlen(name));

	if (spelling == registry->spelled_nodes.count)
		vec_push(&registry->spelled_nodes, identify(registry, name));
	return registry->spelled_nodes.items[spelling];
}

struct known_node *registry_node(struct registry *registry, const char *name)
{
	uint32_t id = registry_node_number(registry, name);

	return &registry->nodes.items[id];
}

/* SR Linux's e1-4 is its ethernet-1/4. */
static const char *spelling_of(struct registry *registry, uint32_t node, const char *port,
			       const char *spelling)
{
	char *lower = lower_case(&registry->arena, port), *key;
	uint32_t id;

	if (lower[0] == 'e' && isdigit((uint8_t)lower[1]) && strchr(lower, '-')) {
		for (char *dash; (dash = strchr(lower, '-'));)
			*dash = '/';
		key = arena_printf(&registry->arena, "%u ethernet-%s", node, lower + 1);
	} else {
		key = arena_printf(&registry->arena, "%u %s", node, lower);
	}
	id = names_add(&registry->port_keys, key, strlen(key));
	if (id == registry->port_names.count)
		vec_push(&registry->port_names, arena_strdup(&registry->port_keys.arena, spelling));
	arena_reset(&registry->arena);
	return registry->port_names.items[id];
}

const char *registry_port(struct registry *registry, const struct cable_end *end)
{
	uint32_t id = registry_node_number(registry, end->node);
	const struct known_node *node = &registry->nodes.items[id];
	char usual[32];

	if (!end->position || !node->sonic)
		return spelling_of(registry, id, end->port, end->port);
	if (end->position <= node->ports.count)
		return node->ports.items[end->position - 1];
	snprintf(usual, sizeof(usual), "Ethernet%u", USUAL_LANES * (end->position - 1));
	return spelling_of(registry, id, usual, usual);
}

static void take_fact(struct registry *registry, const struct fact *fact)
{
	uint32_t id = registry_node_number(registry, fact->node);
	struct known_node *node = &registry->nodes.items[id];

	if (fact->kind == FACT_NODE && fact->text) {
		node->management |= means_management(fact->text);
		if (!node->role)
			node->role = role_in(fact->text);
	}
	node->is_switch |=
		fact->kind == FACT_SWITCH || fact->kind == FACT_PORT || fact->kind == FACT_UN;
	node->sonic |= fact->kind == FACT_PORT ||
		       (fact->kind == FACT_SWITCH && fact->text && strcasestr(fact->text, "sonic"));
	if (fact->kind == FACT_PORT)
		vec_push(&node->ports, spelling_of(registry, id, fact->port, fact->port));
}

static int by_version(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

/* Up to the number of passes that registry_make() takes. */
static size_t count_dots(const char *name)
{
	size_t dots = 0;

	for (; *name; name++)
		dots += *name == '.';
	return MIN(dots, MAX_DOTS);
}

static void add_nodes(const struct survey *survey, struct registry *registry, size_t dots)
{
	vec_for_each(fact, &survey->facts)
		if (count_dots(fact->node) == dots)
			registry_node_number(registry, fact->node);
	vec_for_each(cable, &survey->cables)
		for (int end = 0; end < 2; end++)
			if (count_dots(cable->ends[end].node) == dots)
				registry_node_number(registry, cable->ends[end].node);
}

/* Each is a node of its own, however alike their names are, and its ports' spellings stand. */
static void add_own_nodes(const struct topology *own, struct registry *registry)
{
	for (uint32_t id = 0; id < own->nodes.count; id++) {
		const char *name = node_name(own, id);
		struct known_node *node;

		names_add(&registry->node_spellings, name, strlen(name));
		vec_push(&registry->spelled_nodes, new_node(registry, name));
		node = &registry->nodes.items[id];
		node->role = own->nodes.items[id].role;
		node->own = true;
		node->id = id;
	}
}

static void count_port_names(const struct cable_end *end, struct registry *registry)
{
	struct known_node *node = registry_node(registry, end->node);

	if (has_word(end->port,
		     WORDS("eth", "ens", "enp", "eno", "p", "ib", "mlx", "rdma", "bond")))
		node->host_ports++;
	else
		node->switch_ports++;
}

void registry_make(const struct survey *survey, const struct topology *own,
		   struct registry *registry)
{
	add_own_nodes(own, registry);
	/* The longest domains go first, since only they show that a short name is ambiguous. */
	for (size_t dots = MAX_DOTS + 1; dots--;)
		add_nodes(survey, registry, dots);
	vec_for_each(fact, &survey->facts)
		take_fact(registry, fact);
	/* Aliases come after every real name, as one port's alias may be another's name. */
	vec_for_each(fact, &survey->facts)
		if (fact->kind == FACT_PORT && fact->text)
			spelling_of(registry, registry_node_number(registry, fact->node),
				    fact->text, fact->port);
	vec_for_each(node, &registry->nodes)
		vec_sort(&node->ports, by_version);
	for (uint32_t port = 0; port < own->ports.count; port++)
		spelling_of(registry, own->ports.items[port].node, port_short_name(own, port),
			    port_short_name(own, port));
	vec_for_each(cable, &survey->cables)
		for (int end = 0; end < 2; end++)
			count_port_names(&cable->ends[end], registry);
}

void registry_free(struct registry *registry)
{
	vec_for_each(node, &registry->nodes)
		vec_free(&node->ports);
	vec_free(&registry->nodes);
	vec_free(&registry->port_names);
	vec_free(&registry->spelled_nodes);
	names_free(&registry->node_spellings);
	host_index_free(&registry->host_names);
	names_free(&registry->port_keys);
	arena_free(&registry->arena);
}

bool node_is_host(const struct known_node *node)
{
	enum role role = node->role ? node->role : role_in(node->name);

	if (node->is_switch && node->role != ROLE_HOST)
		return false;
	return role ? role == ROLE_HOST : node->host_ports > node->switch_ports;
}

enum role node_tier(const struct known_node *node)
{
	enum role role = node->role && node->role != ROLE_SWITCH ? node->role : role_in(node->name);

	return role == ROLE_LEAF || role == ROLE_SPINE ? role : ROLE_UNDECLARED;
}

/* On a host eth0 may well carry data, but on no switch. */
bool port_is_for_management(const struct known_node *node, const char *port)
{
	return node->management || means_management(port) ||
	       has_word(port, WORDS("ma", "fxp", "ilo", "idrac", "psu", "outlet", "inlet", "power",
				    "pwr", "con", "usb")) ||
	       (!node_is_host(node) && !strcasecmp(port, "eth0"));
}
