/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A datagram being built in network byte order, and the socket that it goes out by. */
#pragma once
#include "loader/base/base.h"

/* A datagram of this size fits any path that carries IPv6. */
#define DATAGRAM_LEN 1232

struct datagram {
	int fd; /* connected; -1: none */
	uint8_t bytes[DATAGRAM_LEN];
	size_t len;
	uint64_t sent, failed;
	int error; /* the errno of the latest failure */
};

/* `target` is HOST, HOST:PORT or [IPV6]:PORT. */
int datagram_connect(struct datagram *datagram, const char *target, uint16_t usual_port);
void datagram_close(struct datagram *datagram);

void datagram_put(struct datagram *datagram, const void *data, size_t len);
void datagram_number(struct datagram *datagram, uint64_t value, size_t len);
/* Overwrites a number that was put earlier, such as a length. */
void datagram_patch(struct datagram *datagram, size_t at, uint64_t value, size_t len);
/* Sends the datagram and empties it. A failure is counted. */
void datagram_send(struct datagram *datagram);
