// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/net/tc.h"

#include <bpf/libbpf.h>
#include <linux/pkt_sched.h>
#include <string.h>

#include "loader/net/library.h"
#include "loader/net/netlink.h"
#include "loader/net/program.h"
#include "maps/types.h"

/* Ahead of the priorities that `tc` hands out by default. */
#define FILTER_PRIORITY 0xfab
#define QUEUED_PACKETS 4
#define TBF_HANDLE TC_H_MAKE(1 << 16, 0)

static struct tcmsg *tc_request(struct netlink_request *request, uint16_t type, uint16_t flags,
				uint32_t ifindex, uint32_t parent)
{
	struct tcmsg *header = netlink_begin(request, type, flags, sizeof(*header));

	header->tcm_ifindex = (int)ifindex;
	header->tcm_parent = parent;
	return header;
}

static int set_tbf(uint32_t ifindex, uint32_t bytes_per_second, uint32_t burst, uint32_t limit)
{
	struct tc_tbf_qopt tbf = {
		.rate = { .rate = bytes_per_second, .linklayer = TC_LINKLAYER_ETHERNET },
		.limit = limit,
	};
	struct netlink_request request;
	struct nlattr *options;

	tc_request(&request, RTM_NEWQDISC, NLM_F_CREATE | NLM_F_REPLACE, ifindex, TC_H_ROOT)
		->tcm_handle = TBF_HANDLE;
	mnl_attr_put_strz(request.message, TCA_KIND, "tbf");
	options = mnl_attr_nest_start(request.message, TCA_OPTIONS);
	mnl_attr_put(request.message, TCA_TBF_PARMS, sizeof(tbf), &tbf);
	mnl_attr_put_u32(request.message, TCA_TBF_BURST, burst);
	mnl_attr_nest_end(request.message, options);
	return netlink_send(&request, NULL, NULL);
}

int tc_pace(uint32_t ifindex, uint32_t packet_len, uint64_t interval_ns)
{
	/*
	 * The bucket's slack is how late a tick may be without costing rate. It stays short of a
	 * second packet, or missed ticks would be replayed back to back.
	 */
	int err = set_tbf(ifindex, packet_len * FP_NS_PER_S / interval_ns,
			  packet_len + packet_len * 4 / 10, QUEUED_PACKETS * packet_len);

	if (err)
		return fail_system(
			err,
			"cannot add the pacer's tbf qdisc: %s; the kernel needs CONFIG_NET_SCH_TBF",
			netlink_why(err));
	return 0;
}

int tc_shape(uint32_t ifindex, uint64_t speed_bps, uint32_t frame_len, uint32_t queue_bytes)
{
	int err = set_tbf(ifindex, MIN(speed_bps / 8, UINT32_MAX), 2 * frame_len, queue_bytes);

	return err ? fail_system(err, "cannot add a tbf qdisc: %s", netlink_why(err)) : 0;
}

void tc_unshape(uint32_t ifindex)
{
	struct netlink_request request;

	tc_request(&request, RTM_DELQDISC, 0, ifindex, TC_H_ROOT)->tcm_handle = TBF_HANDLE;
	netlink_send(&request, NULL, NULL);
}

struct clsact {
	uint32_t ifindex;
	bool found;
	bool ingress_only;
};

static int on_qdisc(const struct nlmsghdr *message, void *context)
{
	static const char ingress[] = "ingress";
	const struct tcmsg *qdisc = mnl_nlmsg_get_payload(message);
	const char *kind = netlink_attribute(message, sizeof(*qdisc), TCA_KIND, sizeof(ingress));
	struct clsact *clsact = context;

	if (qdisc->tcm_ifindex == (int)clsact->ifindex && qdisc->tcm_parent == TC_H_CLSACT) {
		clsact->found = true;
		clsact->ingress_only = kind && !memcmp(kind, ingress, sizeof(ingress));
	}
	return MNL_CB_OK;
}

static struct clsact find_clsact(uint32_t ifindex)
{
	struct clsact clsact = { .ifindex = ifindex };
	struct netlink_request request;

	tc_request(&request, RTM_GETQDISC, NLM_F_DUMP, ifindex, 0);
	netlink_send(&request, on_qdisc, &clsact);
	return clsact;
}

bool tc_has_clsact(uint32_t ifindex)
{
	return find_clsact(ifindex).found;
}

bool tc_lacks_side(uint32_t ifindex, enum tc_side side)
{
	return side == TC_EGRESS && find_clsact(ifindex).ingress_only;
}

struct backlog {
	uint32_t ifindex;
	uint32_t packets;
};

static int on_queue(const struct nlmsghdr *message, void *context)
{
	const struct tcmsg *qdisc = mnl_nlmsg_get_payload(message);
	const struct tc_stats *stats = netlink_attribute(message, sizeof(*qdisc), TCA_STATS,
							 offsetof(struct tc_stats, backlog));
	struct backlog *backlog = context;

	if (stats && qdisc->tcm_ifindex == (int)backlog->ifindex && qdisc->tcm_parent == TC_H_ROOT)
		memcpy(&backlog->packets, (const char *)stats + offsetof(struct tc_stats, qlen),
		       sizeof(backlog->packets));
	return MNL_CB_OK;
}

uint32_t tc_backlog(uint32_t ifindex)
{
	struct backlog backlog = { ifindex };
	struct netlink_request request;

	tc_request(&request, RTM_GETQDISC, NLM_F_DUMP, ifindex, 0);
	netlink_send(&request, on_queue, &backlog);
	return backlog.packets;
}

static int on_filter(const struct nlmsghdr *message, void *found)
{
	*(bool *)found = true;
	return MNL_CB_OK;
}

static bool may_have_filters(uint32_t ifindex, uint32_t side)
{
	struct netlink_request request;
	bool found = false;

	tc_request(&request, RTM_GETTFILTER, NLM_F_DUMP, ifindex, TC_H_MAKE(TC_H_CLSACT, side));
	return netlink_send(&request, on_filter, &found) || found;
}

static int on_filter_ahead(const struct nlmsghdr *message, void *list)
{
	const struct tcmsg *filter = mnl_nlmsg_get_payload(message);
	const char *kind = netlink_attribute(message, sizeof(*filter), TCA_KIND, 1);
	const uint32_t *chain =
		netlink_attribute(message, sizeof(*filter), TCA_CHAIN, sizeof(*chain));
	uint32_t priority = TC_H_MAJ(filter->tcm_info) >> 16;

	/* A dump opens each priority with a message that has no handle. */
	if (kind && !filter->tcm_handle && priority < FILTER_PRIORITY && !(chain && *chain))
		text_list_add(list, "a %s filter at priority %u", kind, priority);
	return MNL_CB_OK;
}

void tc_list_filters_ahead(uint32_t ifindex, char **list)
{
	struct netlink_request request;

	tc_request(&request, RTM_GETTFILTER, NLM_F_DUMP, ifindex,
		   TC_H_MAKE(TC_H_CLSACT, TC_H_MIN_INGRESS));
	netlink_send(&request, on_filter_ahead, list);
}

void tc_drop_unused_clsact(uint32_t ifindex)
{
	LIBBPF_OPTS(bpf_tc_hook, hook, .ifindex = ifindex,
		    .attach_point = BPF_TC_INGRESS | BPF_TC_EGRESS);

	if (!may_have_filters(ifindex, TC_H_MIN_INGRESS) &&
	    !may_have_filters(ifindex, TC_H_MIN_EGRESS))
		bpf_tc_hook_destroy(&hook);
}

#define DECLARE_FILTER(ifindex_, side, handle_)                                             \
	LIBBPF_OPTS(bpf_tc_hook, hook, .ifindex = (ifindex_),                               \
		    .attach_point = (side) == TC_INGRESS ? BPF_TC_INGRESS : BPF_TC_EGRESS); \
	LIBBPF_OPTS(bpf_tc_opts, filter, .handle = (handle_), .priority = FILTER_PRIORITY)

int tc_attach(uint32_t ifindex, enum tc_side side, uint32_t handle, int program_fd)
{
	DECLARE_FILTER(ifindex, side, handle);
	int err;

	library_listen();
	err = bpf_tc_hook_create(&hook);
	if (!err || err == -EEXIST) {
		library_listen();
		filter.prog_fd = program_fd;
		filter.flags = BPF_TC_F_REPLACE;
		err = bpf_tc_attach(&hook, &filter);
	}
	if (err)
		return fail_system(
			err,
			"cannot attach a tc program to interface %u: %s; the kernel needs CONFIG_NET_SCH_INGRESS and CONFIG_NET_CLS_BPF",
			ifindex, library_why(err));
	return 0;
}

bool tc_is_attached(uint32_t ifindex, enum tc_side side, uint32_t handle)
{
	DECLARE_FILTER(ifindex, side, handle);

	library_listen();
	return !tc_lacks_side(ifindex, side) && !bpf_tc_query(&hook, &filter);
}

int tc_detach(uint32_t ifindex, enum tc_side side, uint32_t handle)
{
	DECLARE_FILTER(ifindex, side, handle);
	int err = tc_is_attached(ifindex, side, handle) ? bpf_tc_detach(&hook, &filter) : 0;

	if (err)
		return fail_system(err, "cannot remove our tc program from interface %u: %s",
				   ifindex, library_why(err));
	return 0;
}
