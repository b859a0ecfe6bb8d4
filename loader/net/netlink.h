/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One netlink request at a time, in the calling thread's present network namespace. */
#pragma once

#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>
#include <stdint.h>

struct netlink_request {
	struct nlmsghdr *message;
	int protocol; /* NETLINK_ROUTE, unless it is changed after netlink_begin() */
	char buffer[8192] __attribute__((aligned(8)));
};

/* Starts a request, and returns its zeroed family header of `header_size` bytes. */
void *netlink_begin(struct netlink_request *request, uint16_t type, uint16_t flags,
		    size_t header_size);

/* Starts a generic netlink request. Fails, and records no error, if the family is unknown. */
int netlink_begin_generic(struct netlink_request *request, const char *family, uint8_t command);

/*
 * Sends a request and passes each reply to `each`, if given. Records no error: see netlink_why().
 */
int netlink_send(struct netlink_request *request, mnl_cb_t each, void *context);

/* The kernel's message about the last failure, or else the text of `err`. */
const char *netlink_why(int err);

/* The first attribute of that type with at least `min_size` bytes, or NULL. */
const void *netlink_attribute(const struct nlmsghdr *message, size_t header_size, uint16_t type,
			      size_t min_size);
