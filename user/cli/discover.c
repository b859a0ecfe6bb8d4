// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <limits.h>
#include <string.h>

#include "user/cli/commands.h"
#include "user/cli/shared.h"
#include "user/collect/discovery.h"

/* Switches send LLDP every 30 seconds by default. */
#define DEFAULT_WAIT_NS (35 * FP_NS_PER_S)

static struct {
	const char *node, *rdma_root;
	texts_t devices;
	uint64_t wait_ns;
	bool no_lldp;
} args = { .wait_ns = DEFAULT_WAIT_NS };

static int run(const struct invocation *call)
{
	char host_name[HOST_NAME_MAX + 1] = "";
	CLEANUP(discovery_free) struct discovery discovery = {};
	const struct discovery_request request = {
		.devices = args.devices.items,
		.device_count = args.devices.count,
		.rdma_root = args.rdma_root,
		.lldp_wait_ns = args.no_lldp ? 0 : args.wait_ns,
	};
	int err;

	gethostname(host_name, sizeof(host_name) - 1);
	discovery.node = args.node ? args.node : host_name;
	if (!discovery.node[0] || strchr(discovery.node, ':') || !is_printable(discovery.node))
		return fail_input(
			"\"%s\" cannot name a node; give --node a printable name without a colon",
			discovery.node);
	err = discovery_collect(&request, &discovery);
	if (!err)
		discovery_write(&discovery, stdout);
	return err;
}

static const struct option options[] = {
	OPTION("dev", OPTION_TEXTS, &args.devices, .argument = "IF",
	       .help = "a fabric port; may be repeated (default: the fastest RoCE ports, or else Ethernet ports)"),
	OPTION("node", OPTION_TEXT, &args.node, .argument = "NAME",
	       .help = "this host's name (default: the host name)"),
	OPTION("wait", OPTION_DURATION, &args.wait_ns, .argument = "TIME", .min = FP_NS_PER_MS,
	       .max = 3600 * FP_NS_PER_S, .help = "the longest to listen for LLDP (default 35s)"),
	OPTION("no-lldp", OPTION_FLAG, &args.no_lldp,
	       .help = "do not listen; `import` then tells leaves by their gateways"),
	RDMA_ROOT_OPTION(&args.rdma_root),
	{},
};

const struct command discover_command = {
	.name = "discover",
	.summary = "print this host's fabric ports, addresses and leaves, for `import`",
	.options = options,
	.examples =
		EXAMPLES("pdsh -w gpu[001-512] fabprobe discover | fabprobe import - > fabric.yaml",
			 "fabprobe discover --dev eth1 --dev eth2 --no-lldp"),
	.run = run,
};
