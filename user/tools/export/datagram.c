// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/export/datagram.h"

#include <assert.h>
#include <netdb.h>
#include <string.h>
#include <sys/socket.h>

static void addresses_free(struct addrinfo **addresses)
{
	if (*addresses)
		freeaddrinfo(*addresses);
}

int datagram_connect(struct datagram *datagram, const char *target, uint16_t usual_port)
{
	AUTO_FREE char *copy = xstrdup(target), *usual = xasprintf("%u", usual_port);
	char *host = copy, *bracket = copy[0] == '[' ? strchr(copy, ']') : NULL,
	     *colon = strrchr(bracket ? bracket : copy, ':');
	CLEANUP(addresses_free) struct addrinfo *found = NULL;
	const char *port = usual;
	int err;

	if (colon && (bracket || colon == strchr(copy, ':'))) {
		*colon = '\0';
		port = colon + 1;
	}
	if (bracket) {
		*bracket = '\0';
		host++;
	}
	err = strtoul(port, NULL, 10) - 1 >= UINT16_MAX ?
		      EAI_SERVICE :
		      getaddrinfo(host, port,
				  &(struct addrinfo){ .ai_flags = AI_NUMERICSERV,
						      .ai_socktype = SOCK_DGRAM },
				  &found);
	if (err)
		return fail_input(
			"cannot find the collector \"%s\": %s; write HOST, HOST:PORT or [IPV6]:PORT",
			target, gai_strerror(err));
	datagram->fd = socket(found->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (datagram->fd < 0 || connect(datagram->fd, found->ai_addr, found->ai_addrlen))
		return fail_errno("cannot reach the collector %s", target);
	return 0;
}

void datagram_close(struct datagram *datagram)
{
	close_fd(&datagram->fd);
	datagram->fd = -1;
}

void datagram_put(struct datagram *datagram, const void *data, size_t len)
{
	assert(datagram->len + len <= DATAGRAM_LEN);
	memcpy(datagram->bytes + datagram->len, data, len);
	datagram->len += len;
}

void datagram_patch(struct datagram *datagram, size_t at, uint64_t value, size_t len)
{
	assert(at + len <= DATAGRAM_LEN);
	for (; len--; value >>= 8)
		datagram->bytes[at + len] = value;
}

void datagram_number(struct datagram *datagram, uint64_t value, size_t len)
{
	datagram_patch(datagram, datagram->len, value, len);
	datagram->len += len;
}

static bool transmit(struct datagram *datagram)
{
	if (send(datagram->fd, datagram->bytes, datagram->len, 0) >= 0)
		return ++datagram->sent;
	datagram->failed++;
	datagram->error = errno;
	return false;
}

void datagram_send(struct datagram *datagram)
{
	/* ECONNREFUSED is about an earlier datagram, and has kept this one from being sent. */
	if (datagram->len && !transmit(datagram) && datagram->error == ECONNREFUSED)
		transmit(datagram);
	datagram->len = 0;
}
