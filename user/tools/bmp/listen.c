// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* BMP from the routers themselves, which connect to us. Nothing is ever sent to them. */
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include "loader/base/clock.h"
#include "user/lib/stop.h"
#include "user/tools/bmp/bmp.h"
#include "user/tools/bmp/source.h"

#define CHUNK (1U << 16)
/* A signal may come just before the wait begins. */
#define WAIT_MS 200
/* How long to keep reading the data that had arrived when the time ran out. */
#define LAST_READS_NS (500 * FP_NS_PER_MS)

union socket_address {
	struct sockaddr any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
};

/* Entry 0 is the listening socket. */
struct listener {
	struct rib *rib;
	struct pollfd sockets[1 + LISTEN_MAX_CONNECTIONS];
	struct bmp_stream streams[1 + LISTEN_MAX_CONNECTIONS];
	size_t count;
	uint8_t chunk[CHUNK];
};

static int parse_endpoint(const char *where, union fp_addr *addr, uint64_t *port)
{
	const char *colon = strrchr(where, ':');
	bool bracketed = colon && where[0] == '[' && colon[-1] == ']';
	AUTO_FREE char *host =
		colon ? xasprintf("%.*s", (int)(colon - where) - 2 * bracketed, where + bracketed) :
			xstrdup("127.0.0.1");

	if (parse_count(colon ? colon + 1 : where, port) || *port > UINT16_MAX ||
	    strpbrk(host, bracketed ? "/" : "/:") || parse_address(host, addr, NULL))
		return fail_input(
			"--listen is \"%s\"; write a port up to 65535, or an address and a port, as in 192.0.2.1:1790 or [::]:1790",
			where);
	return 0;
}

/* Returns the socket. */
static int open_socket(const char *where)
{
	union socket_address local = {};
	socklen_t len = sizeof(local);
	union fp_addr addr = {};
	AUTO_CLOSE int fd = -1;
	uint64_t port = 0;
	int err = parse_endpoint(where, &addr, &port);
	bool ipv4 = addr_is_ipv4(&addr);

	if (err)
		return err;
	local.any.sa_family = ipv4 ? AF_INET : AF_INET6;
	/* The port is at the same place in both families. */
	local.ipv4.sin_port = htons(port);
	if (ipv4)
		memcpy(&local.ipv4.sin_addr, addr.bytes + 12, sizeof(local.ipv4.sin_addr));
	else
		memcpy(&local.ipv6.sin6_addr, &addr, sizeof(addr));
	fd = socket(local.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(fd, &local.any, len) || listen(fd, LISTEN_MAX_CONNECTIONS) ||
	    getsockname(fd, &local.any, &len))
		return fail_errno("cannot listen on %s", where);
	notice("listening for BMP on %s port %u", format_address(&addr).text,
	       ntohs(local.ipv4.sin_port));
	return TAKE(fd, -1);
}

static int accept_connection(struct listener *self)
{
	union socket_address remote = {};
	socklen_t len = sizeof(remote);
	AUTO_CLOSE int fd =
		accept4(self->sockets[0].fd, &remote.any, &len, SOCK_NONBLOCK | SOCK_CLOEXEC);
	struct cursor bytes = { remote.ipv6.sin6_addr.s6_addr, 16 };
	union fp_addr addr;

	if (fd < 0)
		return errno == EMFILE || errno == ENFILE ?
			       fail_errno("cannot take another BMP connection") :
			       0;
	if (remote.any.sa_family == AF_INET)
		bytes = (struct cursor){ (const uint8_t *)&remote.ipv4.sin_addr, 4 };
	addr = cursor_address(&bytes, bytes.left);
	if (self->count == ARRAY_SIZE(self->sockets)) {
		rib_note(self->rib, "turned %s away, at the limit of %s connections",
			 format_address(&addr).text, format_count(LISTEN_MAX_CONNECTIONS).text);
		return 0;
	}
	self->streams[self->count] = (struct bmp_stream){ addr };
	self->sockets[self->count++] = (struct pollfd){ TAKE(fd, -1), POLLIN };
	return 0;
}

static void close_connection(struct listener *self, size_t i)
{
	struct bmp_stream *stream = &self->streams[i];

	bmp_close(self->rib, stream);
	if (stream->damage)
		rib_note(self->rib, "from %s, %s", format_address(&stream->address).text,
			 stream->damage);
	close(self->sockets[i].fd);
	self->sockets[i] = self->sockets[--self->count];
	*stream = self->streams[self->count];
}

static int receive(struct listener *self, size_t i)
{
	ssize_t len = read(self->sockets[i].fd, self->chunk, sizeof(self->chunk));
	int err = 0;

	if (len < 0 && (errno == EAGAIN || errno == EINTR))
		return 0;
	if (len > 0)
		err = bmp_feed(self->rib, &self->streams[i], self->chunk, len,
			       wall_ns() / FP_NS_PER_MS);
	if (len <= 0 || self->streams[i].damage)
		close_connection(self, i);
	return err;
}

/* Returns how many sockets had something. */
static int serve(struct listener *self, int wait_ms)
{
	int ready = poll(self->sockets, self->count, wait_ms), err = 0;

	if (ready < 0)
		return errno == EINTR ? 0 : fail_errno("cannot wait for BMP");
	for (size_t i = self->count - 1; i > 0 && !err; i--)
		if (self->sockets[i].revents)
			err = receive(self, i);
	if (!err && self->sockets[0].revents)
		err = accept_connection(self);
	return err ? err : ready;
}

int routes_listen(struct rib *rib, const char *where, uint64_t duration_ns)
{
	AUTO_FREE struct listener *self = xcalloc(1, sizeof(*self));
	uint64_t end_ns = monotonic_ns() + duration_ns, now_ns;
	AUTO_CLOSE int fd = -1;
	int result = 0;

	stop_catch();
	fd = open_socket(where);
	if (fd < 0)
		return fd;
	self->rib = rib;
	self->sockets[self->count++] = (struct pollfd){ fd, POLLIN };
	while (result >= 0 && !stop_requested() && (now_ns = monotonic_ns()) < end_ns)
		result =
			serve(self, (int)MIN(DIV_ROUND_UP(end_ns - now_ns, FP_NS_PER_MS), WAIT_MS));
	end_ns = monotonic_ns() + LAST_READS_NS;
	while (result >= 0 && monotonic_ns() < end_ns && (result = serve(self, 0)) > 0)
		continue;
	while (self->count > 1)
		close_connection(self, self->count - 1);
	if (result < 0 || rib->routers.count)
		return MIN(result, 0);
	if (rib->notes.count)
		return fail_input("no BMP arrived: %s", rib->notes.items[0]);
	return fail_input(
		"no BMP arrived on %s; a router must be set to connect there, and may take minutes to try again",
		where);
}
