// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/net/tcx.h"

#include <bpf/bpf.h>
#include <sys/syscall.h>

/* BPF_TCX_INGRESS, BPF_TCX_EGRESS and BPF_F_BEFORE. */
#define ATTACH_INGRESS 46
#define ATTACH_EGRESS 47
#define ATTACH_BEFORE (1U << 3)

#define LOOPBACK_IFINDEX 1

/* BPF_PROG_QUERY's part of union bpf_attr, as of Linux 6.6. */
struct query {
	uint32_t ifindex, attach_type, query_flags, attach_flags;
	uint64_t program_ids;
	uint32_t count, reserved;
	uint64_t program_flags, link_ids, link_flags, revision;
};

static uint32_t attach_type(enum tc_side side)
{
	return side == TC_INGRESS ? ATTACH_INGRESS : ATTACH_EGRESS;
}

static int query_hook(struct query *query)
{
	return syscall(SYS_bpf, BPF_PROG_QUERY, query, sizeof(*query)) ? -errno : 0;
}

bool tcx_is_supported(void)
{
	return !query_hook(
		&(struct query){ .ifindex = LOOPBACK_IFINDEX, .attach_type = ATTACH_INGRESS });
}

int tcx_query(uint32_t ifindex, enum tc_side side, struct tcx_chain *chain)
{
	struct query query = {
		.ifindex = ifindex,
		.attach_type = attach_type(side),
		.program_ids = (uintptr_t)chain->program_ids,
		.link_ids = (uintptr_t)chain->link_ids,
		.count = TCX_MAX_PROGRAMS,
	};
	int err;

	*chain = (struct tcx_chain){};
	err = query_hook(&query);
	if (!err)
		chain->count = query.count;
	return err == -EPERM ? err : 0;
}

int tcx_attach_first(uint32_t ifindex, enum tc_side side, int program_fd)
{
	/* "Before" with no program to be relative to means before all. */
	LIBBPF_OPTS(bpf_link_create_opts, options, .flags = ATTACH_BEFORE);

	return bpf_link_create(program_fd, (int)ifindex, attach_type(side), &options);
}

int tcx_detach(uint32_t link_id)
{
	AUTO_CLOSE int link = bpf_link_get_fd_by_id(link_id);

	if (link < 0)
		return link == -ENOENT ? 0 : link;
	return bpf_link_detach(link);
}
