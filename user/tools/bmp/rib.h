/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the monitored routers hold from each peer, and what happened to the sessions. No I/O. */
#pragma once

#include "user/lib/names.h"
#include "user/tools/bmp/bgp.h"

#define RIB_MAX_PATHS 8000000
#define RIB_MAX_PEERS 500000
#define RIB_MAX_RESETS 1000000
#define RIB_MAX_NAME 255
/* A burst of updates has ended after this much silence. */
#define BURST_QUIET_MS 5000

/* The tables that a router can show of one peer. */
enum view {
	VIEW_PRE_POLICY,
	VIEW_POST_POLICY,
	VIEW_OUT_PRE_POLICY,
	VIEW_OUT_POST_POLICY,
	VIEW_LOC_RIB,
	VIEWS,
};

enum bmp_type {
	BMP_ROUTE_MONITORING,
	BMP_STATISTICS,
	BMP_PEER_DOWN,
	BMP_PEER_UP,
	BMP_INITIATION,
	BMP_TERMINATION,
	BMP_ROUTE_MIRRORING,
	BMP_OTHER,
	BMP_TYPES,
};

struct router {
	union fp_addr address; /* where its BMP came from; zero for a file */
	const char *name;      /* or NULL */
	const char *description;
	uint32_t connections, open_connections;
	uint32_t epoch; /* rises when it reconnects, which makes its earlier tables stale */
};

struct churn {
	uint64_t updates, announced, withdrawn;
};

struct peer_table {
	struct churn churn;
	uint64_t paths;
	struct path_id_usage path_id_usage;
	uint32_t first_path; /* a list of those announced in this session; numbered from 1 */
};

enum peer_state {
	PEER_UNKNOWN,
	PEER_UP,
	PEER_DOWN,
};

/*
 * A switch may have one link-local address on all its ports. Only the Peer Up of such parallel
 * sessions tells them apart, so they are counted under one peer and share its tables.
 */
struct sessions {
	uint32_t up, most_up;
	uint32_t down;	      /* resets that have not come back */
	uint32_t latest_down; /* the last of those; each leads to the one before */
	bool just_fell; /* no Peer Up has followed the last Peer Down, which was for this table: */
	enum view fell_in;
};

/* What a Peer Up says of the router's own end, and of the TCP connection. */
struct session_ends {
	union fp_addr local;
	uint32_t ports;
};

struct peer {
	uint32_t router;
	union fp_addr address, id;
	uint64_t distinguisher;
	uint32_t as, own_as;
	bool is_self;	  /* the router's Loc-RIB */
	const char *name; /* from its OPEN, or NULL */
	enum peer_state state;
	bool was_up; /* when its router's last connection ended */
	uint32_t path_ids_in, path_ids_out;
	uint32_t epoch, connection; /* the router's, when it last spoke of this peer */
	struct peer_table tables[VIEWS];
	bool has_reported;
	uint64_t reported_paths; /* by the router's own statistics */
	uint32_t resets;
	uint32_t last_reset; /* that began or ended */
	struct sessions sessions;
};

struct reset {
	uint32_t peer;
	const char *reason;
	uint64_t down_ms, up_ms, burst_end_ms;
	bool came_back;
	uint32_t previous_down; /* of the same peer, that had not come back when this began */
	uint64_t paths_lost;
	struct churn bursts[VIEW_OUT_PRE_POLICY]; /* a router may show each route in both */
};

/* A next hop, as one peer gave it. This is a hash key, so it has no padding. */
struct hop {
	union fp_addr address, originator;
	uint32_t peer;
	uint32_t crossed_as; /* the route has crossed more than one AS */
};

/* `order` tells apart events that the clock does not. */
struct event_time {
	uint64_t order, ms;
};

/* A prefix that is, or was, behind a next hop. */
struct prefix_hop {
	uint32_t prefix, hop;
	uint32_t paths;
	struct event_time gained, lost; /* the last time of each */
};

struct rib_path {
	uint32_t prefix_hop; /* NONE if it has no prefix, or is one that the router sends */
	uint32_t next;
	uint16_t copies; /* how many of the peer's parallel sessions have announced it */
	bool held, listed;
};

struct rib {
	VEC(struct router) routers;
	VEC(struct peer) peers;
	VEC(struct reset) resets;
	VEC(struct prefix) prefixes;
	VEC(struct hop) hops;
	VEC(struct prefix_hop) prefix_hops;
	VEC(struct rib_path) paths;
	struct names router_keys, peer_keys, prefix_keys, hop_keys, prefix_hop_keys, path_keys;
	VEC(uint32_t) peer_ids; /* by key: a peer may have two */
	struct names session_keys;
	/* The names that routers and peers gave themselves, by address or BGP id. */
	struct names named_addresses;
	VEC(const char *) address_names;
	struct event_time now;
	uint64_t first_ms, last_ms;
	uint64_t bytes, messages[BMP_TYPES], malformed, other_family;
	VEC(const char *) notes;
	size_t note_count; /* with those not kept */
	size_t buffered;   /* bytes that wait for the rest of their message, in all streams */
	struct arena arena;
};

void rib_free(struct rib *rib);
#define AUTO_RIB CLEANUP(rib_free)

/* Records that some input was skipped or is in doubt. */
void rib_note(struct rib *rib, const char *format, ...) PRINTF_LIKE(2, 3);
/* Call before each message. `wall_ms` is 0 where the time is not known. */
void rib_advance(struct rib *rib, uint64_t wall_ms);
/* Returns a name from the wire as text, or NULL if it is empty. */
const char *rib_text(struct rib *rib, struct cursor bytes);
/* Records that the router of this name owns the address. */
void rib_name_address(struct rib *rib, const union fp_addr *address, const char *name);
/* Returns the name of the address's owner, or NULL if no router or several have claimed it. */
const char *rib_address_name(const struct rib *rib, const union fp_addr *address);

/* These find or create, and return an index or an error. */
int rib_connect(struct rib *rib, const union fp_addr *address, const char *name);
int rib_find_peer(struct rib *rib, const struct peer *model);

/* Records a session's start. A repeat of it, for another table, changes nothing. */
int rib_peer_up(struct rib *rib, uint32_t peer, const struct session_ends *ends);
/* `reason` is NULL if the session is merely no longer shown. */
int rib_peer_down(struct rib *rib, uint32_t peer, enum view view, const char *reason);
/* Applies an UPDATE to one of the peer's tables. This fails only past a limit. */
int rib_update(struct rib *rib, uint32_t peer, enum view view, const struct bgp_update *update);
/* Call after the last message. */
void rib_finish(struct rib *rib);

const char *view_name(enum view view);
/* The updates that followed the reset, in whichever table shows more of them. */
const struct churn *reset_burst(const struct reset *reset);
/* The router's name, or else its address. */
const char *router_label(const struct router *router, struct arena *arena);
/* The name that the peer gave in its OPEN or in its own BMP, or NULL. */
const char *peer_name(const struct rib *rib, const struct peer *peer);
