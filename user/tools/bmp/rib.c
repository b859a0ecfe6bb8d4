// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/bmp/rib.h"

#include <stdio.h>

#include "user/lib/host_name.h"

#define NOTES_KEPT 20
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
	struct names *keys[] = { &rib->router_keys,    &rib->peer_keys,	      &rib->prefix_keys,
				 &rib->hop_keys,       &rib->prefix_hop_keys, &rib->path_keys,
				 &rib->named_addresses };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		names_free(keys[i]);
	vec_free(&rib->routers);
	vec_free(&rib->peers);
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
	/* A router that reconnects resends its tables. A concurrent connection may be another
	 * VRF's. */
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
	empty_tables(rib, peer);
}

int rib_find_peer(struct rib *rib, const struct peer *model)
{
	const union fp_addr *who = model->is_self ? &model->id : &model->address;
	/* Unnumbered sessions may share one link-local address, and then differ only in AS. */
	uint64_t key[] = { model->router | (uint64_t)model->is_self << 32, model->distinguisher,
			   who->words[0], who->words[1], addr_is_link_local(who) ? model->as : 0 };
	uint32_t id = intern(&rib->peer_keys, &rib->peers, key, *model);
	struct peer *peer = &rib->peers.items[id];

	if (id >= RIB_MAX_PEERS)
		return over_limit("peers", RIB_MAX_PEERS);
	forget_if_stale(rib, peer);
	peer->as = model->as ? model->as : peer->as;
	if (!addr_is_unspecified(&model->id))
		peer->id = model->id;
	return (int)id;
}

void rib_peer_up(struct rib *rib, uint32_t id)
{
	struct peer *peer = &rib->peers.items[id];
	struct reset *reset = peer->resets ? &rib->resets.items[peer->last_reset] : NULL;
	uint32_t connection = rib->routers.items[peer->router].connections;

	/* A Peer Up is repeated for each table; but on a new connection, a new dump follows. */
	if (peer->connection != connection)
		empty_tables(rib, peer);
	peer->connection = connection;
	peer->state = PEER_UP;
	if (reset && !reset->came_back) {
		reset->came_back = true;
		reset->up_ms = reset->burst_end_ms = MAX(rib->now.ms, reset->down_ms);
	}
}

int rib_peer_down(struct rib *rib, uint32_t id, const char *reason)
{
	struct peer *peer = &rib->peers.items[id];

	if (reason && peer->state != PEER_DOWN && !peer->is_self) {
		if (rib->resets.count == RIB_MAX_RESETS)
			return over_limit("session resets", RIB_MAX_RESETS);
		peer->resets++;
		peer->last_reset = rib->resets.count;
		vec_push(&rib->resets, { id, reason, rib->now.ms,
					 .paths_lost = MAX(peer->tables[VIEW_PRE_POLICY].paths,
							   peer->tables[VIEW_POST_POLICY].paths) });
	}
	peer->state = PEER_DOWN;
	empty_tables(rib, peer);
	return 0;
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
	if (!path)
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

void rib_finish(struct rib *rib)
{
	vec_for_each(peer, &rib->peers)
		forget_if_stale(rib, peer);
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
