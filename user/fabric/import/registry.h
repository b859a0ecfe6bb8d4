/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Which of the many names in a survey are one node, and one port; and what each node is. */
#pragma once

#include "user/fabric/import/survey.h"

struct known_node {
	const char *name;      /* as our own file spells it, or else its shortest spelling */
	const char *full_name; /* the spelling with the longest domain */
	enum role role;	       /* as some file says; else ROLE_UNDECLARED */
	bool is_switch;
	bool management; /* a console server, a PDU, an out-of-band switch */
	bool sonic;
	bool ambiguous;			   /* several nodes have this name, in different domains */
	bool own;			   /* our own file has it */
	VEC(const char *) ports;	   /* SONiC's list of them, in order */
	uint32_t switch_ports, host_ports; /* counted by the look of their names */
	uint32_t id;			   /* in the topology, or NONE */
};

struct registry {
	VEC(struct known_node) nodes;
	struct names node_spellings;
	VEC(uint32_t) spelled_nodes; /* indexed by the spelling's number */
	struct host_index host_names;
	struct names port_keys;
	VEC(const char *) port_names; /* indexed by the key's number */
	struct arena arena;	      /* scratch */
};

/* Registers the nodes and ports of our own topology, which may be empty, and of the survey. */
void registry_make(const struct survey *survey, const struct topology *own,
		   struct registry *registry);
void registry_free(struct registry *registry);

/* These find a node, or add it. A pointer is valid until another node is added. */
uint32_t registry_node_number(struct registry *registry, const char *name);
struct known_node *registry_node(struct registry *registry, const char *name);
/*
 * The port's name as the node itself knows it, or else as it was first spelled. Two spellings of
 * one port give the same pointer.
 */
const char *registry_port(struct registry *registry, const struct cable_end *end);

/* Decides by what the files say, else by the node's name, else by the names of its ports. */
bool node_is_host(const struct known_node *node);
/* ROLE_LEAF or ROLE_SPINE if a file or its name says so; else ROLE_UNDECLARED. */
enum role node_tier(const struct known_node *node);
/* Whether the port is for management, a console or power, and so no part of the fabric. */
bool port_is_for_management(const struct known_node *node, const char *port);
