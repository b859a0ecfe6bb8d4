// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/cli/target.h"

#include <limits.h>
#include <string.h>

#include "loader/attach/attach.h"
#include "loader/attach/gateway.h"
#include "loader/net/route.h"
#include "user/cli/shared.h"
#include "user/fabric/import/import.h"
#include "user/fabric/plan/carrier.h"
#include "user/tools/attach/peer.h"
#include "user/tools/attach/request.h"

#define UNSET UINT64_MAX

static struct {
	const char *topology, *node, *device, *sids, *to;
	uint64_t entropy, dscp, size, timeout_ns, stamp_port;
	bool oam;
} args = { .entropy = UNSET, .dscp = UNSET, .timeout_ns = FP_NS_PER_S, .stamp_port = FP_UDP_STAMP };

const struct option target_options[] = {
	TOPOLOGY_OPTION(&args.topology, "the fabric, for names"),
	OPTION("node", OPTION_TEXT, &args.node, .argument = "NAME",
	       .help = "this host's name in the topology (default: the host name)"),
	OPTION("dev", OPTION_TEXT, &args.device, .argument = "IF", .help = "the port to leave by"),
	OPTION("sids", OPTION_TEXT, &args.sids, .argument = "SID,...",
	       .help = "instead of names: every SID out and back, or ready carriers"),
	OPTION("to", OPTION_TEXT, &args.to, .argument = "HOST",
	       .help = "instead of names: a reflector's name or address, by the switches' own routes"),
	OPTION("entropy", OPTION_COUNT, &args.entropy, .argument = "N", .min = 1, .max = UINT32_MAX,
	       .help = "16 bits of flow label above 16 of UDP source port"),
	OPTION("dscp", OPTION_COUNT, &args.dscp, .argument = "N", .max = 63,
	       .help = "the probes' class (default: the topology's)"),
	OPTION("size", OPTION_COUNT, &args.size, .argument = "BYTES", .min = 1,
	       .max = FP_PROBE_MAX_IP_LEN,
	       .help = "the length of the IP packet (default: the smallest)"),
	OPTION("oam", OPTION_FLAG, &args.oam, .help = "set the SRH's O-flag"),
	OPTION("timeout", OPTION_DURATION, &args.timeout_ns, .argument = "TIME",
	       .min = FP_NS_PER_MS, .max = 60 * FP_NS_PER_S,
	       .help = "when a probe counts as lost (default 1s)"),
	STAMP_PORT_OPTION(&args.stamp_port),
	{},
};

const char *target_topology_file(void)
{
	return args.topology;
}

/* `name` is the next node, or the port by which to enter it. */
static int find_step(const struct topology *topology, uint32_t from, const char *name,
		     const char *device, uint32_t *found)
{
	const char *meant;

	for_each_cabled_port(port, topology, from)
		if ((!device || !strcmp(device, port_short_name(topology, port))) &&
		    (topology_match_node(topology, name) == port_peer_node(topology, port) ||
		     !strcmp(name, port_name(topology, port_peer(topology, port))))) {
			*found = port;
			return 0;
		}
	meant = topology_match_node(topology, name) == NONE ?
			topology_suggest_node(topology, name) :
			NULL;
	return fail_input(
		"%s%s%s has no link to %s; name every node on the way, from the leaf on%s%s%s",
		node_name(topology, from), device ? ":" : "", device ? device : "", name,
		meant ? " (perhaps " : "", meant ? meant : "", meant ? ")" : "");
}

static int path_by_names(const struct invocation *call, uint32_t node, struct target *target)
{
	const struct topology *topology = target->topology;
	struct outbound *outbound = &target->outbound;
	const char *problem;

	if (!topology)
		return fail_input("names need a topology: -t FILE");
	if (call->operand_count > OUTBOUND_MAX_LINKS)
		return fail_input("a path has at most %d nodes after this one", OUTBOUND_MAX_LINKS);
	for (outbound->count = 0; outbound->count < call->operand_count; outbound->count++) {
		int err = find_step(topology, node, call->operands[outbound->count],
				    outbound->count ? NULL : args.device,
				    &outbound->ports[outbound->count]);

		if (err)
			return err;
		node = port_peer_node(topology, outbound->ports[outbound->count]);
		if (topology->nodes.items[node].role == ROLE_HOST &&
		    (!outbound->count || outbound->count + 1 < call->operand_count))
			return fail_input(
				"%s is a host, which forwards nothing; it can only come last, after its leaf",
				node_name(topology, node));
		if (outbound->count && !link_is_pinned(topology, outbound->ports[outbound->count]))
			notice("the switches choose among the parallel links to %s; --entropy changes their choice",
			       node_name(topology, node));
	}
	problem = path_along(topology, outbound, &target->path);
	if (problem)
		return fail_input(
			"no probe can take that path: %s; --to HOST goes by the switches' own routes",
			problem);
	vec_push(&target->plan.ports, { port_short_name(topology, outbound->ports[0]) });
	return 0;
}

/* A SID that is written without a length ends with its last 16 bits that are not zero. */
static int implied_length(const union fp_addr *sid, uint32_t block_bits)
{
	uint32_t len = 128;

	while (len > block_bits + 16 && !(sid->bytes[len / 8 - 1] | sid->bytes[len / 8 - 2]))
		len -= 16;
	return (int)len;
}
static int read_sids(uint32_t block_bits, struct sid *sids, struct steps *steps)
{
	AUTO_FREE char *copy = xstrdup(args.sids);

	for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
		struct sid *sid = &sids[steps->count];
		int len;

		if (steps->count == MAX_STEPS || parse_address(word, &sid->addr, &len) ||
		    addr_is_ipv4(&sid->addr) || (len >= 0 && (len % 8 || len <= (int)block_bits)))
			return fail_input(
				"--sids has \"%s\"; write up to %d IPv6 addresses or prefixes, longer than the block",
				word, MAX_STEPS);
		sid->len = len < 0 ? implied_length(&sid->addr, block_bits) : len;
		steps->items[steps->count++] = (struct step){ sid, true };
	}
	return 0;
}

static int find_own_address(union fp_addr *own)
{
	AUTO_FREE union fp_addr *addresses = NULL;
	struct link link = {};
	size_t count = 0;
	int err;

	/* Opening the socket reports a missing interface. */
	if (link_by_name(args.device, &link))
		return 0;
	err = addresses_list(link.bond ? link.bond : link.ifindex, &addresses, &count);
	while (count--)
		if (!addr_is_ipv4(&addresses[count]) && addresses[count].bytes[0] != 0xfe)
			*own = addresses[count];
	return err;
}

static int path_by_sids(struct target *target)
{
	uint32_t block_bits = target->topology ? target->topology->block_bits : DEFAULT_BLOCK_BITS;
	struct addressing *to = &target->path.addressing;
	struct sid sids[MAX_STEPS + 1] = {};
	struct steps steps = {};
	const char *problem;
	int err = args.device ? read_sids(block_bits, sids, &steps) :
				fail_input("--sids needs the port to leave by: --dev IF");

	if (err)
		return err;
	*to = (struct addressing){ .source = sids[steps.count - 1].addr,
				   .inner_source = sids[0].addr,
				   .source_port = PROBE_SOURCE_PORT,
				   .dscp = target->topology ? MAX(target->topology->dscp, 0) : 0 };
	problem = carriers_pack(&steps, block_bits, to, NULL);
	err = problem ? fail_input("--sids cannot be sent: %s", problem) :
			find_own_address(&to->source);
	to->inner_destination = to->source;
	target->path.route[0] =
		arena_printf(&target->plan.arena, "%s:%s", target->plan.node, args.device);
	target->path.route_len = 2;
	vec_push(&target->plan.ports, { args.device });
	return err;
}

/* A host's name stands for its port on the same rail as ours, or else its first. */
static int path_by_routes(struct target *target)
{
	const struct topology *topology = target->topology;
	uint32_t node = topology ? topology_match_node(topology, args.to) : NONE,
		 port = topology ? topology_find_port(topology, args.to) : NONE;
	union fp_addr peer;

	if (node != NONE && args.device)
		port = topology_find_port(
			topology, arena_printf(&target->plan.arena, "%s:%s", args.to, args.device));
	if (node != NONE && port == NONE)
		port = next_cabled(topology, topology->nodes.items[node].first_port);
	if (port != NONE && port_detail(topology, port)->address_count)
		peer = port_detail(topology, port)->addresses[0];
	else if (parse_address(args.to, &peer, NULL))
		return fail_input(
			"--to is \"%s\"; write an address, or with -t a host or port that has one",
			args.to);
	return path_to_peer(topology, &peer, args.device, &target->plan, &target->path);
}

static int open_socket(struct target *target)
{
	struct request request = {};
	struct port_request *port = &request.ports[0];
	uint32_t declared = target->topology ?
				    topology_find_port(target->topology, target->path.route[0]) :
				    NONE;
	int err = request_add_port(&request, target->plan.ports.items[0].name);

	if (err < 0)
		return err;
	if (declared != NONE && port_detail(target->topology, declared)->has_gateway) {
		memcpy(port->gateway_mac, port_detail(target->topology, declared)->gateway_mac,
		       FP_MAC_LEN);
		port->has_gateway = true;
	}
	port->probes = true;
	if (args.to)
		port->peer = target->path.addressing.destination;
	gateways_find(port, 1);
	return probe_socket_open(port, args.stamp_port, &target->sock);
}

int target_open(const struct invocation *call, struct target *target)
{
	char host_name[HOST_NAME_MAX + 1] = "";
	uint32_t node = NONE;
	int err = 0;

	if (!!call->operand_count + !!args.sids + !!args.to != 1)
		return fail_input("give one path: the nodes on the way, --sids or --to");
	if (args.topology)
		err = topology_load(args.topology, &target->topology);
	if (!err && args.topology)
		err = planner_find_host(target->topology, args.node, &node);
	if (err)
		return err;
	gethostname(host_name, sizeof(host_name) - 1);
	if (node != NONE)
		target->plan.node = node_name(target->topology, node);
	else
		target->plan.node =
			arena_strdup(&target->plan.arena, args.node ? args.node : host_name);
	target->run = (struct probe_run){ .timeout_ns = args.timeout_ns, .ip_len = args.size };
	if (args.sids)
		err = path_by_sids(target);
	else if (args.to)
		err = path_by_routes(target);
	else
		err = path_by_names(call, node, target);
	if (!err && args.oam && addr_is_ipv4(&target->path.addressing.destination))
		return fail_input("--oam needs an SRH, and this probe is IPv4");
	return err ? err : open_socket(target);
}

void target_close(struct target *target)
{
	probe_socket_close(&target->sock);
	plan_free(&target->plan);
	topology_free(&target->topology);
}

void target_request(const struct plan_path *path, struct path_request *request)
{
	struct plan_path asked = *path;

	if (args.entropy != UNSET) {
		asked.addressing.flow_label = args.entropy >> 16;
		asked.addressing.source_port = args.entropy;
	}
	if (args.dscp != UNSET)
		asked.addressing.dscp = args.dscp;
	asked.addressing.oam = args.oam;
	plan_path_request(&asked, args.stamp_port, request);
	request->route = path->route;
}

void target_check_missed(const struct target *target)
{
	uint64_t missed = probe_socket_missed(target->sock);

	if (missed)
		notice("this process missed %s frames, so the loss may be overstated",
		       format_count(missed).text);
}

void target_hint_at_reflector(void)
{
	notice("a host reflects only for the peers in its plan, and for the prefixes given to `attach --reflect`");
}
