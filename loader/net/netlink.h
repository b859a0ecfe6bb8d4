/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One rtnetlink request at a time, in the calling thread's present network namespace. */
#pragma once

#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>
#include <stdint.h>

struct netlink_request {
	struct nlmsghdr *message;
	char buffer[8192] __attribute__((aligned(8)));
};

/* Starts a request, and returns its zeroed family header of `header_size` bytes. */
void *netlink_begin(struct netlink_request *request, uint16_t type, uint16_t flags,
		    size_t header_size);

/* Sends it and passes each reply to `each`, if given. Records no error: see netlink_why(). */
int netlink_send(struct netlink_request *request, mnl_cb_t each, void *context);

/* The kernel's own words on the last failure, or else the text of `err`. */
const char *netlink_why(int err);

/* The first attribute of that type with at least `min_size` bytes, or NULL. */
const void *netlink_attribute(const struct nlmsghdr *message, size_t header_size, uint16_t type,
			      size_t min_size);
