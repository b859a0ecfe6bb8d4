/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What an InfiniBand port knows of its subnet managers, as snapshots and metrics carry it. */
#pragma once

#include "user/model/schema.h"

#define IB_MAX_PORTS 512
#define IB_MAX_MANAGERS 64
#define IB_MAX_PRIORITY 15
#define IB_MAX_NAME 255
#define IB_HOUR_MS 3600000ULL
#define IB_HISTORY_MS (24 * IB_HOUR_MS)

/* Numbered as in PortInfo. */
enum ib_state {
	IB_STATE_UNKNOWN,
	IB_STATE_DOWN,
	IB_STATE_INIT,
	IB_STATE_ARMED,
	IB_STATE_ACTIVE,
	IB_STATES,
};

/* The first four are numbered as in SMInfo. */
enum ib_role {
	IB_ROLE_INACTIVE,
	IB_ROLE_DISCOVERING,
	IB_ROLE_STANDBY,
	IB_ROLE_MASTER,
	IB_ROLE_GONE, /* seen from this port within the last day, but not now */
	IB_ROLES,
};

enum ib_answer {
	IB_NOT_ASKED,
	IB_NO_ANSWER,
	IB_ONE_MANAGER, /* the port's manager answered, but there may be others */
	IB_ALL_MANAGERS,
	IB_ANSWERS,
};

struct ib_manager {
	uint64_t guid;
	uint64_t lid, priority;
	enum ib_role role;
};

/* A port's strings and managers live in an arena. */
struct ib_port {
	const char *name; /* "node:device/number" */
	uint64_t guid, subnet_prefix;
	enum ib_state state;
	const char *expected_fabric; /* from --ib-fabric, or NULL */
	bool expected_up;	     /* --ib-fabric names its device */
	enum ib_answer answer;
	const char *why_not_asked;
	uint64_t master; /* 0 if it has none */
	struct ib_manager *managers;
	size_t manager_count;
	uint64_t init_since_ms;
	/* Changes of master in the last day, when the latest was noticed, and who was replaced. */
	uint64_t changes, change_ms, previous_master;
	/* In a fleet, the snapshot that the port came from. */
	uint32_t reporter;
};

typedef VEC(struct ib_port) ib_ports_t;

extern const struct schema ib_port_schema;
extern const char *const ib_role_names[IB_ROLES];

/* Gives "0x" and 16 digits. */
struct short_text format_guid(uint64_t guid);
/* Takes "0x" and up to 16 digits, and gives 0 for anything else. */
uint64_t parse_guid(const char *text);

/*
 * Names the port's fabric by the lowest GUID of its managers, past and present; 0 if it has none.
 */
uint64_t ib_port_fabric(const struct ib_port *port);
/* Counts the port's managers that are on standby. */
size_t ib_port_standbys(const struct ib_port *port);
/* Finds one of the port's managers, or returns NULL. */
struct ib_manager *ib_port_manager(const struct ib_port *port, uint64_t guid);
/* Does nothing if the port knows that manager already, or is at the limit. */
void ib_port_add_manager(struct ib_port *port, struct ib_manager manager, struct arena *arena);
/* Returns a copy that points into `arena`. */
struct ib_port ib_port_copy(const struct ib_port *port, struct arena *arena);

/* Writes the list "managers" into an object that is open. */
void ib_managers_write(const struct ib_manager *managers, size_t count, struct json *json);
