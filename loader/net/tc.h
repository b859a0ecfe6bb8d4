/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Qdiscs, and BPF filters on clsact. */
#pragma once

#include "loader/base/base.h"

enum tc_side {
	TC_INGRESS,
	TC_EGRESS,
};

/* Makes the root qdisc release one packet of `packet_len` bytes per interval. */
int tc_pace(uint32_t ifindex, uint32_t packet_len, uint64_t interval_ns);

/* Makes the root qdisc a tail-drop queue that drains at this speed. `frame_len` is the longest. */
int tc_shape(uint32_t ifindex, uint64_t speed_bps, uint32_t frame_len, uint32_t queue_bytes);
/* Removes that queue, if it is there. */
void tc_unshape(uint32_t ifindex);

/* The number of packets that wait in the root qdisc. */
uint32_t tc_backlog(uint32_t ifindex);

bool tc_has_clsact(uint32_t ifindex);
/* Whether the older `ingress` qdisc, which has no egress side, has taken clsact's place. */
bool tc_lacks_side(uint32_t ifindex, enum tc_side side);
/* Adds to `list` the ingress filters whose priority puts them before ours. */
void tc_list_filters_ahead(uint32_t ifindex, char **list);
/* Removes clsact, unless somebody's filter is on it. */
void tc_drop_unused_clsact(uint32_t ifindex);

/*
 * Attaches a filter, and clsact if need be. A filter with the same handle is replaced atomically.
 */
int tc_attach(uint32_t ifindex, enum tc_side side, uint32_t handle, int program_fd);
bool tc_is_attached(uint32_t ifindex, enum tc_side side, uint32_t handle);
int tc_detach(uint32_t ifindex, enum tc_side side, uint32_t handle);
