// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/bmp/message.h"

#define FLAG_IPV6 0x80
#define FLAG_POST_POLICY 0x40
#define FLAG_SHORT_AS 0x20
#define FLAG_OUT 0x10
#define INFO_DESCRIPTION 1
#define INFO_NAME 2
#define STATISTIC_ROUTES_IN 7
#define STATISTIC_ROUTES_LOCAL 8
#define MIRROR_INFORMATION 1
#define MIRROR_MESSAGES_LOST 1

enum down_reason {
	DOWN_LOCAL_NOTIFIED = 1,
	DOWN_LOCAL,
	DOWN_REMOTE_NOTIFIED,
	DOWN_REMOTE,
	DOWN_NOT_MONITORED,
};

struct message {
	struct rib *rib;
	struct bmp_stream *stream;
	uint8_t version;
	struct cursor body; /* overrun once it is found malformed */
	uint32_t peer;
	enum view view;
	bool short_as;
};

static struct peer *peer_of(const struct message *message)
{
	return &message->rib->peers.items[message->peer];
}

static struct router *router_of(const struct message *message)
{
	return &message->rib->routers.items[message->stream->router];
}

static int connect_router(struct message *message, const char *name)
{
	struct bmp_stream *stream = message->stream;
	int id;

	if (stream->has_router)
		router_of(message)->open_connections--;
	id = rib_connect(message->rib, &stream->address, name);
	stream->has_router = id >= 0;
	stream->router = id;
	return MIN(id, 0);
}

static int read_initiation(struct message *message)
{
	struct cursor found[INFO_NAME + 1] = {};
	int err = 0;

	while (message->body.left) {
		size_t type = cursor_number(&message->body, 2);
		struct cursor value = cursor_counted(&message->body, 2);

		if (type < ARRAY_SIZE(found))
			found[type] = value;
	}
	/*
	 * A router may repeat its Initiation. Only in a file does a second one start a connection.
	 */
	if (message->stream->from_start && !addr_is_zero(&message->stream->address))
		return 0;
	message->stream->from_start = true;
	err = connect_router(message, rib_text(message->rib, found[INFO_NAME]));
	if (!err)
		router_of(message)->description = rib_text(message->rib, found[INFO_DESCRIPTION]);
	return err;
}

/* Returns the router's own timestamp, which is 0 if it gives none. */
static uint64_t read_peer_header(struct message *message, struct peer *peer)
{
	struct cursor *body = &message->body;
	uint8_t type = cursor_number(body, 1), flags = cursor_number(body, 1);
	uint64_t seconds;

	peer->is_self = type == BMP_PEER_LOC_RIB;
	peer->distinguisher = cursor_number(body, 8);
	if (!(flags & FLAG_IPV6))
		cursor_take(body, 12);
	peer->address = cursor_address(body, flags & FLAG_IPV6 ? 16 : 4);
	peer->as = cursor_number(body, 4);
	peer->id = cursor_address(body, 4);
	message->short_as = !peer->is_self && flags & FLAG_SHORT_AS;
	message->view = flags & FLAG_OUT ? VIEW_OUT_PRE_POLICY : VIEW_PRE_POLICY;
	message->view = peer->is_self ? VIEW_LOC_RIB : message->view + !!(flags & FLAG_POST_POLICY);
	/* Before it had a Loc-RIB to show, FRR gave its own routes as those of peer 0.0.0.0. */
	peer->is_self |= addr_is_unspecified(&peer->address);
	seconds = cursor_number(body, 4);
	return (seconds * 1000 + cursor_number(body, 4) / 1000 % 1000) * !!seconds;
}

/* Drafts of version 4 number the TLV that holds the update differently; its marker shows it. */
static struct cursor find_update(struct cursor *tlvs)
{
	while (tlvs->left) {
		size_t len = cursor_number(tlvs, 4) & UINT16_MAX;
		struct cursor value;

		cursor_take(tlvs, 2);
		value = cursor_take(tlvs, len);
		if (bgp_has_marker(value))
			return value;
	}
	return *tlvs;
}

/* FRR's Initiation describes it as "FRRouting" and a version. */
static bool is_frr(const struct router *router)
{
	return router->description && !strncmp(router->description, "FRR", strlen("FRR"));
}

static int read_monitoring(struct message *message)
{
	struct peer *peer = peer_of(message);
	bool is_sent =
		message->view == VIEW_OUT_PRE_POLICY || message->view == VIEW_OUT_POST_POLICY;
	struct bgp_encoding encoding = {
		.path_ids = is_sent ? peer->path_ids_out : peer->path_ids_in,
		.own_as = peer->own_as,
		.short_as = message->short_as,
		.omits_path_ids = is_frr(router_of(message)),
		.usage = &peer->tables[message->view].path_id_usage,
	};
	struct cursor pdu = message->version == 3 ? message->body : find_update(&message->body);
	struct bgp_update update = {};
	int err = 0;

	if (bgp_read_update(&pdu, &encoding, &update)) {
		message->rib->other_family += update.other_family;
		err = rib_update(message->rib, message->peer, message->view, &update);
	} else {
		message->body.overrun = true;
	}
	vec_free(&update.routes);
	return err;
}

static int read_statistics(struct message *message)
{
	struct peer *peer = peer_of(message);

	cursor_take(&message->body, 4);
	while (message->version == 3 && message->body.left) {
		uint16_t type = cursor_number(&message->body, 2);
		struct cursor value = cursor_counted(&message->body, 2);

		if (value.left == 8 &&
		    type == (peer->is_self ? STATISTIC_ROUTES_LOCAL : STATISTIC_ROUTES_IN)) {
			peer->has_reported = true;
			peer->reported_paths = cursor_number(&value, 8);
		}
	}
	return 0;
}

static const char *down_text(struct message *message, uint8_t reason)
{
	const char *who = reason == DOWN_REMOTE_NOTIFIED ? "the peer" : "the router", *why;

	if (reason == DOWN_REMOTE)
		return "the connection was lost";
	if (reason != DOWN_LOCAL_NOTIFIED && reason != DOWN_REMOTE_NOTIFIED)
		return "the router closed it";
	why = bgp_read_notification(&message->body);
	return arena_printf(&message->rib->arena, "%s closed it%s%s", who, why ? ": " : "",
			    why ? why : "");
}

static int read_peer_down(struct message *message)
{
	uint8_t reason = cursor_number(&message->body, 1);
	const struct peer *peer = peer_of(message);
	/* On connecting, FRR lists the sessions that are not up. */
	bool was_up = peer->state == PEER_UP || (peer->state == PEER_UNKNOWN &&
						 (peer->was_up || !message->stream->from_start));

	return rib_peer_down(message->rib, message->peer, message->view,
			     was_up && reason != DOWN_NOT_MONITORED ? down_text(message, reason) :
								      NULL);
}

static void learn_names(struct message *message, struct cursor local, const struct bgp_open *sent,
			const struct bgp_open *received)
{
	struct router *router = router_of(message);
	struct peer *peer = peer_of(message);
	struct rib *rib = message->rib;
	union fp_addr address;

	if (!router->name)
		router->name = rib_text(rib, sent->hostname);
	if (!peer->name)
		peer->name = peer->is_self ? router->name : rib_text(rib, received->hostname);
	rib_name_address(rib, &sent->id, router->name);
	if (peer->is_self)
		return;
	if (addr_is_ipv4(&peer->address))
		cursor_take(&local, 12);
	address = cursor_address(&local, local.left == 4 ? 4 : 16);
	rib_name_address(rib, &address, router->name);
	rib_name_address(rib, &peer->address, peer->name);
	rib_name_address(rib, &received->id, peer->name);
}

static int read_peer_up(struct message *message)
{
	struct cursor local = cursor_take(&message->body, 16);
	struct peer *peer = peer_of(message);
	struct session_ends ends = { .local = cursor_address(
					     &(struct cursor){ local.at, local.left }, 16),
				     .ports = cursor_number(&message->body, 4) };
	struct bgp_open sent, received;
	int err = rib_peer_up(message->rib, message->peer, &ends);

	if (err)
		return err;
	if (!bgp_read_open(&message->body, &sent) || !bgp_read_open(&message->body, &received)) {
		message->body.overrun = true;
		return 0;
	}
	peer->own_as = sent.as;
	peer->path_ids_in = sent.takes_path_ids & received.sends_path_ids;
	peer->path_ids_out = sent.sends_path_ids & received.takes_path_ids;
	if (peer->is_self)
		peer->path_ids_in = sent.takes_path_ids | sent.sends_path_ids;
	learn_names(message, local, &sent, &received);
	return 0;
}

/* Mirrored updates repeat the monitored ones, so only the report of lost messages is read. */
static int read_mirroring(struct message *message)
{
	while (message->version == 3 && message->body.left) {
		uint16_t type = cursor_number(&message->body, 2);
		struct cursor value = cursor_counted(&message->body, 2);

		if (type == MIRROR_INFORMATION && cursor_number(&value, 2) == MIRROR_MESSAGES_LOST)
			rib_note(message->rib,
				 "a router dropped some of the messages that it mirrors");
	}
	return 0;
}

static const struct {
	const char *name;
	int (*read)(struct message *message);
	bool has_peer;
} types[BMP_TYPES] = {
	[BMP_ROUTE_MONITORING] = { "Route Monitoring", read_monitoring, true },
	[BMP_STATISTICS] = { "Statistics", read_statistics, true },
	[BMP_PEER_DOWN] = { "Peer Down", read_peer_down, true },
	[BMP_PEER_UP] = { "Peer Up", read_peer_up, true },
	[BMP_INITIATION] = { "Initiation", read_initiation },
	[BMP_ROUTE_MIRRORING] = { "Route Mirroring", read_mirroring, true },
};

static int read_about_peer(struct message *message, enum bmp_type type, uint64_t wall_ms)
{
	struct peer model = {};
	uint64_t own_ms = read_peer_header(message, &model);
	int result = 0;

	if (message->body.overrun)
		return 0;
	/* A route's timestamp is when it was learnt, which may be long before it is shown. */
	if (!wall_ms && type == BMP_ROUTE_MONITORING)
		own_ms = MAX(own_ms, message->rib->now.ms);
	rib_advance(message->rib, wall_ms ? wall_ms : own_ms);
	if (!message->stream->has_router)
		result = connect_router(message, NULL);
	model.router = message->stream->router;
	if (!result)
		result = rib_find_peer(message->rib, &model);
	if (result < 0)
		return result;
	message->peer = result;
	return types[type].read(message);
}

int bmp_read_message(struct rib *rib, struct bmp_stream *stream, struct cursor whole,
		     uint64_t wall_ms)
{
	struct message message = {
		.rib = rib, .stream = stream, .version = whole.at[0], .body = whole
	};
	enum bmp_type type = MIN(whole.at[BMP_HEADER_LEN - 1], BMP_OTHER);
	int err = 0;

	rib->messages[type]++;
	rib_advance(rib, wall_ms);
	cursor_take(&message.body, BMP_HEADER_LEN);
	if (types[type].has_peer)
		err = read_about_peer(&message, type, wall_ms);
	else if (types[type].read)
		err = types[type].read(&message);
	if (message.body.overrun) {
		bool sent = !addr_is_zero(&stream->address);

		rib->malformed++;
		rib_note(rib, "the %s message at byte %s%s%s is malformed", types[type].name,
			 format_count(stream->offset).text, sent ? " from " : "",
			 sent ? format_address(&stream->address).text : "");
	}
	return err;
}
