/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Listens for LLDP frames where no program of ours is attached. These record no error. */
#pragma once

#include "loader/base/base.h"

/* Returns the socket, which hears every interface. */
int lldp_socket_open(void);
/* Has the interface accept LLDP's group address for as long as the socket is open. */
void lldp_socket_join(int fd, uint32_t ifindex);
/* Returns the length of the next frame that comes in, or 0 at the deadline. */
size_t lldp_socket_receive(int fd, uint64_t deadline_ns, uint8_t *frame, size_t room,
			   uint32_t *ifindex);
