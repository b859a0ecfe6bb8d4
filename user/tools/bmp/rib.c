// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/bmp/rib.h"

#include <stdio.h>

#include "user/lib/host_name.h"

#define NOTES_KEPT 20
#define MAX_SESSIONS (RIB_MAX_PEERS + RIB_MAX_RESETS)
/* Routers may hold their updates back for a while after a session comes up. */
#define BURST_START_MS 120000

/* Gives the number of a key, and pushes the value if the key is new. */
#define intern(keys, vec, key, ...)                                                \
	({                                                                         \
		uint32_t id_ = names_add(keys, (const char *)&(key), sizeof(key)); \
		if (id_ == (vec)->count)                                           \
			vec_push(vec, __VA_ARGS__);                                \
		id_;                                                               \
	})

void rib_free(struct rib *rib)
{
	struct names *keys[] = { &rib->router_keys,	&rib->peer_keys,       &rib->prefix_keys,
				 &rib->hop_keys,	&rib->prefix_hop_keys, &rib->path_keys,
				 &rib->named_addresses, &rib->session_keys };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		names_free(keys[i]);
	vec_free(&rib->routers);
	vec_free(&rib->peers);
	vec_free(&rib->peer_ids);
	vec_free(&rib->resets);
	vec_free(&rib->prefixes);
	vec_free(&rib->hops);
	vec_free(&rib->prefix_hops);
	vec_free(&rib->paths);
	vec_free(&rib->address_names);
	vec_free(&rib->notes);
	arena_free(&rib->arena);
}

void rib_note(struct rib *rib, const char *format, ...)
{
	char text[1024];
	va_list arguments;

	if (++rib->note_count > NOTES_KEPT)
		return;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	vec_push(&rib->notes, arena_strdup(&rib->arena, text));
}

void rib_advance(struct rib *rib, uint64_t wall_ms)
{
	rib->now.order++;
	if (!wall_ms)
		return;
	rib->now.ms = wall_ms;
	rib->first_ms = rib->first_ms ? MIN(rib->first_ms, wall_ms) : wall_ms;
	rib->last_ms = MAX(rib->last_ms, wall_ms);
}

const char *rib_text(struct rib *rib, struct cursor bytes)
{
	if (!bytes.left || !bytes.at[0])
		return NULL;
	return arena_text(&rib->arena, (const char *)bytes.at, MIN(bytes.left, RIB_MAX_NAME));
}

void rib_name_address(struct rib *rib, const union fp_addr *address, const char *name)
{
	const char **known;
	uint32_t id;

	/* The zero address and link-local addresses identify no router. */
	if (!name || addr_is_unspecified(address) || addr_is_link_local(address))
		return;
	id = intern(&rib->named_addresses, &rib->address_names, *address, name);
	known = &rib->address_names.items[id];
	/* The same name may come once with its domain and once without. */
	if (*known && !host_names_match(*known, name))
		*known = NULL;
}

const char *rib_address_name(const struct rib *rib, const union fp_addr *address)
{
	uint32_t id = names_find(&rib->named_addresses, (const char *)address, sizeof(*address));

	return id == NONE ? NULL : rib->address_names.items[id];
}

static int over_limit(const char *what, uint64_t limit)
{
	return fail_input(
		"the BMP data is over the limit of %s %s; monitor fewer routers, or a shorter time",
		format_count(limit).text, what);
}

/* A capture that begins within a connection has the router before it has its name. */
static uint32_t find_nameless(const struct rib *rib, const union fp_addr *address, const char *name)
{
	AUTO_FREE char *key = xasprintf("%s ", format_address(address).text);
	uint32_t id = names_find(&rib->router_keys, key, strlen(key));
	const char *learnt = id == NONE ? NULL : rib->routers.items[id].name;

	return name && !addr_is_zero(address) && (!learnt || !strcmp(learnt, name)) ? id : NONE;
}

int rib_connect(struct rib *rib, const union fp_addr *address, const char *name)
{
	AUTO_FREE char *key = xasprintf("%s %s", format_address(address).text, name ? name : "");
	uint32_t id = find_nameless(rib, address, name);
	struct router *router;

	if (id != NONE)
		rib->routers.items[id].name = name;
	else
		id = names_add(&rib->router_keys, key, strlen(key));
	if (id == rib->routers.count)
		vec_push(&rib->routers, { *address, name });
	router = &rib->routers.items[id];
	/*
	 * A router that reconnects resends its tables. A concurrent connection
	 * may be another VRF's.
	 */
	router->epoch += !router->open_connections++;
	if (++router->connections > RIB_MAX_PEERS || id >= RIB_MAX_PEERS)
		return over_limit("routers or connections", RIB_MAX_PEERS);
	return (int)id;
}

static void release_path(struct rib *rib, struct rib_path *path)
{
	if (path->held && path->prefix_hop != NONE &&
	    !--rib->prefix_hops.items[path->prefix_hop].paths)
		rib->prefix_hops.items[path->prefix_hop].lost = rib->now;
	path->held = false;
}

static void empty_tables(struct rib *rib, struct peer *peer)
{
	for (struct peer_table *table = peer->tables; table < peer->tables + VIEWS; table++) {
		while (table->first_path) {
			struct rib_path *path = &rib->paths.items[table->first_path - 1];

			release_path(rib, path);
			path->listed = false;
			table->first_path = path->next;
		}
		table->paths = 0;
	}
	peer->has_reported = false;
}

static void forget_if_stale(struct rib *rib, struct peer *peer)
{
	if (peer->epoch == rib->routers.items[peer->router].epoch)
		return;
	peer->epoch = rib->routers.items[peer->router].epoch;
	peer->was_up = peer->state == PEER_UP;
	peer->state = PEER_UNKNOWN;
	peer->sessions.up = 0;
	empty_tables(rib, peer);
}

/* Returns an index into `peer_ids`. */
static uint32_t intern_peer_key(struct rib *rib, const struct peer *model, uint64_t bgp_id)
{
	const union fp_addr *who = model->is_self ? &model->id : &model->address;
	uint64_t key[] = { model->router | (uint64_t)model->is_self << 32,
			   model->distinguisher,
			   who->words[0],
			   who->words[1],
			   addr_is_link_local(who) ? model->as : 0,
			   bgp_id };

	return intern(&rib->peer_keys, &rib->peer_ids, key, NONE);
}

/*
 * Unnumbered peers may share a link-local address and an AS, and then differ only in BGP
 * identifier. A message that gives no identifier is taken to be about the last of them that was
 * mentioned.
 */
static uint32_t intern_peer(struct rib *rib, const struct peer *model)
{
	bool by_id = !model->is_self && addr_is_link_local(&model->address) &&
		     !addr_is_unspecified(&model->id);
	uint32_t shared = intern_peer_key(rib, model, 0);
	uint32_t own = by_id ? intern_peer_key(rib, model, model->id.words[1]) : shared;
	uint32_t *ids = rib->peer_ids.items;

	if (ids[own] == NONE && ids[shared] != NONE &&
	    addr_is_unspecified(&rib->peers.items[ids[shared]].id))
		ids[own] = ids[shared];
	if (ids[own] == NONE) {
		ids[own] = rib->peers.count;
		vec_push(&rib->peers, *model);
	}
	ids[shared] = ids[own];
	return ids[own];
}

int rib_find_peer(struct rib *rib, const struct peer *model)
{
	uint32_t id = intern_peer(rib, model);
	struct peer *peer = &rib->peers.items[id];

	if (id >= RIB_MAX_PEERS)
		return over_limit("peers", RIB_MAX_PEERS);
	forget_if_stale(rib, peer);
	peer->as = model->as ? model->as : peer->as;
	if (!addr_is_unspecified(&model->id))
		peer->id = model->id;
	return (int)id;
}

/*
 * Whether no Peer Up on this connection has had these ends. Ports count only for unnumbered peers.
 */
static bool is_new_session(struct rib *rib, uint32_t id, const struct session_ends *ends)
{
	const struct peer *peer = &rib->peers.items[id];
	uint64_t key[] = { (uint64_t)id << 32 | peer->connection, ends->local.words[0],
			   ends->local.words[1],
			   addr_is_link_local(&peer->address) ? ends->ports : 0 };
	size_t known = rib->session_keys.texts.count;

	return names_add(&rib->session_keys, (const char *)key, sizeof(key)) == known &&
	       !peer->is_self;
}

static void end_reset(struct rib *rib, struct peer *peer)
{
	struct reset *reset = &rib->resets.items[peer->sessions.latest_down];

	peer->last_reset = TAKE(peer->sessions.latest_down, reset->previous_down);
	peer->sessions.down--;
	reset->came_back = true;
	reset->up_ms = reset->burst_end_ms = MAX(rib->now.ms, reset->down_ms);
}

int rib_peer_up(struct rib *rib, uint32_t id, const struct session_ends *ends)
{
	struct peer *peer = &rib->peers.items[id];
	struct sessions *sessions = &peer->sessions;
	uint32_t connection = rib->routers.items[peer->router].connections;

	/* A Peer Up is repeated for each table; but on a new connection, a new dump follows. */
	if (TAKE(peer->connection, connection) != connection) {
		empty_tables(rib, peer);
		sessions->up = 0;
	}
	peer->state = PEER_UP;
	if (!is_new_session(rib, id, ends) && sessions->up)
		return 0;
	if (rib->session_keys.texts.count > MAX_SESSIONS)
		return over_limit("sessions", MAX_SESSIONS);
	sessions->up++;
	sessions->just_fell = false;
	/* After reconnecting, a router also lists the parallel sessions that never went down. */
	if (sessions->down && sessions->up + sessions->down > sessions->most_up)
		end_reset(rib, peer);
	sessions->most_up = MAX(sessions->most_up, sessions->up);
	return 0;
}

static int begin_reset(struct rib *rib, uint32_t id, const char *reason)
{
	struct peer *peer = &rib->peers.items[id];
	uint64_t paths =
		MAX(peer->tables[VIEW_PRE_POLICY].paths, peer->tables[VIEW_POST_POLICY].paths);

	if (rib->resets.count == RIB_MAX_RESETS)
		return over_limit("session resets", RIB_MAX_RESETS);
	peer->resets++;
	peer->sessions.down++;
	peer->last_reset = rib->resets.count;
	vec_push(&rib->resets,
		 {
			 .peer = id,
			 .reason = reason,
			 .down_ms = rib->now.ms,
			 .previous_down = TAKE(peer->sessions.latest_down, peer->last_reset),
			 .paths_lost = peer->sessions.up > 1 ? 0 : paths,
		 });
	return 0;
}

int rib_peer_down(struct rib *rib, uint32_t id, enum view view, const char *reason)
{
	struct peer *peer = &rib->peers.items[id];
	struct sessions *sessions = &peer->sessions;
	int err = 0;

	/* A router may repeat a Peer Down for each table. */
	if (sessions->up && sessions->just_fell && sessions->fell_in != view)
		return 0;
	sessions->just_fell = true;
	sessions->fell_in = view;
	if (reason && peer->state != PEER_DOWN && !peer->is_self)
		err = begin_reset(rib, id, reason);
	sessions->up -= !!sessions->up;
	if (!sessions->up) {
		peer->state = PEER_DOWN;
		empty_tables(rib, peer);
	}
	return err;
}

/* Returns the burst of updates that follows the peer's last reset, or NULL once that is over. */
static struct churn *burst_of(struct rib *rib, const struct peer *peer, enum view view)
{
	struct reset *reset = peer->resets ? &rib->resets.items[peer->last_reset] : NULL;

	if (!reset || !reset->came_back || view >= ARRAY_SIZE(reset->bursts) ||
	    rib->now.ms > reset->burst_end_ms +
				  (reset_burst(reset)->updates ? BURST_QUIET_MS : BURST_START_MS))
		return NULL;
	reset->burst_end_ms = MAX(reset->burst_end_ms, rib->now.ms);
	return &reset->bursts[view];
}

static uint32_t hold_prefix_hop(struct rib *rib, uint32_t prefix, const struct hop *hop)
{
	uint32_t key[] = { prefix, intern(&rib->hop_keys, &rib->hops, *hop, *hop) };
	uint32_t id = intern(&rib->prefix_hop_keys, &rib->prefix_hops, key, { key[0], key[1] });

	if (!rib->prefix_hops.items[id].paths++)
		rib->prefix_hops.items[id].gained = rib->now;
	return id;
}

/* Returns NULL for the withdrawal of what was never announced. */
static struct rib_path *find_path(struct rib *rib, uint32_t table, uint32_t prefix,
				  const struct bgp_route *route)
{
	char key[2 * sizeof(uint32_t) + sizeof(route->tag)];
	size_t len = 2 * sizeof(uint32_t) + route->tag_len;
	uint32_t id;

	memcpy(mempcpy(key, (uint32_t[]){ table, prefix }, 2 * sizeof(uint32_t)), route->tag,
	       route->tag_len);
	id = route->withdrawn ? names_find(&rib->path_keys, key, len) :
				names_add(&rib->path_keys, key, len);
	if (id == rib->paths.count)
		vec_push(&rib->paths, {});
	return id == NONE ? NULL : &rib->paths.items[id];
}

/*
 * Counts the parallel sessions that hold the path, and returns true if it outlives this withdrawal.
 * A session that has just gone down may still be withdrawing its routes.
 */
static bool count_copies(const struct rib *rib, const struct sessions *sessions,
			 struct rib_path *path, bool withdrawn)
{
	uint32_t speakers = MAX(sessions->up, 1), copies = path->held ? path->copies : 0;

	if (!withdrawn) {
		path->copies = MIN(MIN(copies + 1, speakers), UINT16_MAX);
		return false;
	}
	if (sessions->up && sessions->down &&
	    rib->now.ms <= rib->resets.items[sessions->latest_down].down_ms + BURST_QUIET_MS)
		speakers += sessions->down;
	copies = MIN(copies, speakers);
	path->copies = copies - !!copies;
	return path->copies;
}

static void apply(struct rib *rib, enum view view, const struct hop *hop,
		  const struct bgp_route *route)
{
	struct peer_table *table = &rib->peers.items[hop->peer].tables[view];
	bool is_sent = view == VIEW_OUT_PRE_POLICY || view == VIEW_OUT_POST_POLICY;
	uint32_t prefix = NONE, prefix_hop = NONE;
	struct rib_path *path;

	if (route->has_prefix)
		prefix = intern(&rib->prefix_keys, &rib->prefixes, route->prefix, route->prefix);
	path = find_path(rib, hop->peer * VIEWS + view, prefix, route);
	if (!path ||
	    count_copies(rib, &rib->peers.items[hop->peer].sessions, path, route->withdrawn))
		return;
	/* The new path is counted before the old is released, so a repeated route keeps its age. */
	if (!route->withdrawn && route->has_prefix && !is_sent)
		prefix_hop = hold_prefix_hop(rib, prefix, hop);
	table->paths -= path->held;
	release_path(rib, path);
	if (route->withdrawn)
		return;
	table->paths++;
	path->held = true;
	path->prefix_hop = prefix_hop;
	if (!TAKE(path->listed, true))
		path->next = TAKE(table->first_path, path - rib->paths.items + 1);
}

static void add_churn(struct churn *churn, const struct bgp_update *update)
{
	churn->updates++;
	vec_for_each(route, &update->routes)
		++*(route->withdrawn ? &churn->withdrawn : &churn->announced);
}

int rib_update(struct rib *rib, uint32_t id, enum view view, const struct bgp_update *update)
{
	struct peer *peer = &rib->peers.items[id];
	struct churn *burst = update->routes.count ? burst_of(rib, peer, view) : NULL;

	add_churn(&peer->tables[view].churn, update);
	if (burst)
		add_churn(burst, update);
	vec_for_each(route, &update->routes) {
		apply(rib, view,
		      &(struct hop){ route->next_hop, update->originator, id, update->as_hops > 1 },
		      route);
		/* Withdrawals still trickle in after a Peer Down. */
		if (peer->state == PEER_UNKNOWN && !route->withdrawn)
			peer->state = PEER_UP;
	}
	if (MAX(MAX(rib->paths.count, rib->prefix_hops.count), rib->prefixes.count) > RIB_MAX_PATHS)
		return over_limit("paths", RIB_MAX_PATHS);
	return 0;
}

static void note_doubts(struct rib *rib, const struct peer *peer)
{
	const struct router *router = &rib->routers.items[peer->router];
	bool path_ids = false;

	for (enum view view = 0; view < VIEWS; view++)
		path_ids |= path_ids_are_in_doubt(&peer->tables[view].path_id_usage);
	if (path_ids)
		rib_note(
			rib,
			"some routes that %s has from %s are valid both with ADD-PATH identifiers and without, and may be misread",
			router_label(router, &rib->arena), format_address(&peer->address).text);
	if (peer->sessions.most_up > 1)
		rib_note(
			rib,
			"%s has %u parallel sessions with %s, and BMP does not say which a route came by; a route counts as held until all have withdrawn it or gone down",
			router_label(router, &rib->arena), peer->sessions.most_up,
			format_address(&peer->address).text);
}

void rib_finish(struct rib *rib)
{
	vec_for_each(peer, &rib->peers) {
		forget_if_stale(rib, peer);
		note_doubts(rib, peer);
	}
	if (rib->note_count > NOTES_KEPT)
		vec_push(&rib->notes,
			 arena_printf(&rib->arena, "and %s more like these",
				      format_count(rib->note_count - NOTES_KEPT).text));
}

const char *view_name(enum view view)
{
	static const char *const names[VIEWS] = { "pre_policy", "post_policy", "out_pre_policy",
						  "out_post_policy", "loc_rib" };

	return names[view];
}

const struct churn *reset_burst(const struct reset *reset)
{
	const struct churn *pre = &reset->bursts[VIEW_PRE_POLICY],
			   *post = &reset->bursts[VIEW_POST_POLICY];

	return pre->announced > post->announced || !post->updates ? pre : post;
}

const char *router_label(const struct router *router, struct arena *arena)
{
	if (router->name || addr_is_zero(&router->address))
		return router->name ? router->name : "the router";
	return arena_strdup(arena, format_address(&router->address).text);
}

const char *peer_name(const struct rib *rib, const struct peer *peer)
{
	const char *name = peer->name ? peer->name : rib_address_name(rib, &peer->address);

	return name ? name : rib_address_name(rib, &peer->id);
}
