// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/fabric/import/registry.h"

#include <ctype.h>
#include <string.h>

#include "user/lib/input/words.h"

/* The lanes of a port, by which SONiC numbers its ports unless it lists them. */
#define USUAL_LANES 4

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
	return has_part(text, WORDS("mgmt", "management", "console", "netq")) ||
	       has_word(text, WORDS("oob", "pdu", "bmc", "ipmi", "fake"));
}

static char *lower_case(struct arena *arena, const char *text)
{
	char *copy = arena_strdup(arena, text);

	for (char *at = copy; *at; at++)
		*at = (char)tolower((uint8_t)*at);
	return copy;
}

static uint32_t add_node(struct registry *registry, const char *name)
{
	const char *key = lower_case(&registry->arena, name);
	uint32_t id = names_find(&registry->node_keys, key, strlen(key));

	/* A name with a domain is the node of its first label, if some file has one so called. */
	if (id == NONE && strchr(key, '.'))
		id = names_find(&registry->node_keys, key, strcspn(key, "."));
	if (id == NONE) {
		id = names_add(&registry->node_keys, key, strlen(key));
		vec_push(&registry->nodes,
			 { name, .management = means_management(name), .id = NONE });
	}
	arena_reset(&registry->arena);
	return id;
}

struct known_node *registry_node(struct registry *registry, const char *name)
{
	uint32_t id = add_node(registry, name);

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
	if (id == registry->spellings.count)
		vec_push(&registry->spellings, arena_strdup(&registry->port_keys.arena, spelling));
	arena_reset(&registry->arena);
	return registry->spellings.items[id];
}

const char *registry_port(struct registry *registry, const struct cable_end *end)
{
	uint32_t id = add_node(registry, end->node);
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
	uint32_t id = add_node(registry, fact->node);
	struct known_node *node = &registry->nodes.items[id];

	if (fact->kind == FACT_NODE && fact->text) {
		node->management |= means_management(fact->text);
		node->role = node->role ? node->role : role_in(fact->text);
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

static void add_nodes(const struct survey *survey, struct registry *registry, bool dotted)
{
	vec_for_each(fact, &survey->facts)
		if (!!strchr(fact->node, '.') == dotted)
			add_node(registry, fact->node);
	vec_for_each(cable, &survey->cables)
		for (int end = 0; end < 2; end++)
			if (!!strchr(cable->ends[end].node, '.') == dotted)
				add_node(registry, cable->ends[end].node);
}

/* Each is known by its first label, unless another has that too or it is an address. */
static void add_own_nodes(const struct topology *own, struct registry *registry)
{
	CLEANUP(names_free) struct names labels = {}, shared = {};

	vec_for_each(name, &own->node_names.texts) {
		const char *key = lower_case(&registry->arena, *name);
		size_t before = labels.texts.count;

		if (names_add(&labels, key, strcspn(key, ".")) < before || isdigit((uint8_t)key[0]))
			names_add(&shared, key, strcspn(key, "."));
	}
	for (uint32_t id = 0; id < own->nodes.count; id++) {
		const char *name = node_name(own, id), *key = lower_case(&registry->arena, name);
		size_t len = strcspn(key, ".");

		if (names_add(&registry->node_keys, key,
			      names_find(&shared, key, len) == NONE ? len : strlen(key)) ==
		    registry->nodes.count)
			vec_push(&registry->nodes,
				 { name, .role = own->nodes.items[id].role,
				   .management = means_management(name), .id = NONE });
	}
}

void registry_make(const struct survey *survey, const struct topology *own,
		   struct registry *registry)
{
	add_own_nodes(own, registry);
	add_nodes(survey, registry, false);
	add_nodes(survey, registry, true);
	vec_for_each(fact, &survey->facts)
		take_fact(registry, fact);
	/* After every real name, as one port's alias may be another's name. */
	vec_for_each(fact, &survey->facts)
		if (fact->kind == FACT_PORT && fact->text)
			spelling_of(registry, add_node(registry, fact->node), fact->text,
				    fact->port);
	vec_for_each(node, &registry->nodes)
		vec_sort(&node->ports, by_version);
	vec_for_each(cable, &survey->cables)
		for (const struct cable_end *end = cable->ends; end < cable->ends + 2; end++) {
			struct known_node *node = registry_node(registry, end->node);
			bool of_host = has_word(end->port, WORDS("eth", "ens", "enp", "eno", "p",
								 "ib", "mlx", "rdma", "bond"));

			*(of_host ? &node->host_ports : &node->switch_ports) += 1;
		}
}

void registry_free(struct registry *registry)
{
	vec_for_each(node, &registry->nodes)
		vec_free(&node->ports);
	vec_free(&registry->nodes);
	vec_free(&registry->spellings);
	names_free(&registry->node_keys);
	names_free(&registry->port_keys);
	arena_free(&registry->arena);
}

/* By what the files say, else by its name, else by the names of its ports. */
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
	       has_word(port, WORDS("ma", "fxp", "ilo", "idrac")) ||
	       (!node_is_host(node) && !strcasecmp(port, "eth0"));
}
