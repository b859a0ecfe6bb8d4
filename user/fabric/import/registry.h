/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Which of the many names in a survey are one node, and one port; and what each node is. */
#pragma once

#include "user/fabric/import/survey.h"

struct known_node {
	const char *name;
	enum role role; /* as some file says; else ROLE_UNDECLARED */
	bool is_switch;
	bool management; /* a console server, a PDU, an out-of-band switch */
	bool sonic;
	VEC(const char *) ports;	   /* SONiC's list of them, in order */
	uint32_t switch_ports, host_ports; /* by the look of their names */
	uint32_t id;			   /* in the topology, or NONE */
};

struct registry {
	struct names node_keys, port_keys;
	VEC(struct known_node) nodes;
	VEC(const char *) spellings; /* by port key */
	struct arena arena;
};

void registry_make(const struct survey *survey, const struct topology *own,
		   struct registry *registry);
void registry_free(struct registry *registry);

struct known_node *registry_node(struct registry *registry, const char *name);
/* The port's name as the node itself knows it, or else as it was first spelled. */
const char *registry_port(struct registry *registry, const struct cable_end *end);

bool node_is_host(const struct known_node *node);
/* ROLE_LEAF or ROLE_SPINE if a file or its name says so; else ROLE_UNDECLARED. */
enum role node_tier(const struct known_node *node);
bool port_is_for_management(const struct known_node *node, const char *port);
