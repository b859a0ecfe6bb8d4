// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Building a lab: namespaces, cables and hosts. */
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "loader/attach/attach.h"
#include "loader/instance/path_table.h"
#include "loader/net/netns.h"
#include "user/fabric/import/import.h"
#include "user/fabric/plan/planner.h"
#include "user/lib/file.h"
#include "user/lib/output/progress.h"
#include "user/lib/stop.h"
#include "user/tools/attach/request.h"
#include "user/tools/attach/switch_ports.h"
#include "user/tools/lab/agents.h"
#include "user/tools/lab/forwarding.h"

/* Enough for a second `attach` with a larger plan, at a sixteenth of the usual memory. */
#define LAB_PATHS 256
/* The lab's switches do not limit ICMP, so tracing goes as fast as its share of packets allows. */
#define LAB_SWEEP_NS (2 * FP_NS_PER_S)

static bool is_interface_name(const char *name)
{
	static const char *const reserved[] = { ".", "..", "lo", "all", "default" };

	for (size_t i = 0; i < ARRAY_SIZE(reserved); i++)
		if (!strcmp(name, reserved[i]))
			return false;
	return strlen(name) < FP_IFNAME_LEN && !strpbrk(name, "/:% ");
}

static int check_buildable(const struct topology *topology)
{
	if (topology->nodes.count > FP_LAB_MAX_NODES || topology->links.count > FP_LAB_MAX_LINKS)
		return fail_input(
			"a lab of %zu nodes and %zu links is over the limit of %d nodes and %d links",
			topology->nodes.count, topology->links.count, FP_LAB_MAX_NODES,
			FP_LAB_MAX_LINKS);
	vec_for_each(link, &topology->links)
		for (int end = 0; end < 2; end++)
			if (port_is_host(topology, link->ends[end]) &&
			    !is_interface_name(port_short_name(topology, link->ends[end])))
				return topology_fail(
					topology, link->line,
					"host port %s cannot be an interface; name it with at most 15 bytes and none of / : %% or blank",
					port_name(topology, link->ends[end]));
	return 0;
}

/* `lab traffic` needs both families on every host port. These ranges are for benchmarks. */
static void add_missing_addresses(struct topology *topology, uint32_t port)
{
	uint32_t number = lab_ifindex(topology, port);
	const union fp_addr spare[2] = {
		{ .bytes = { 0x20, 0x01, 0, 2, [14] = number >> 8, number } },
		FP_ADDR_IPV4(198, 18, number >> 8, number),
	};

	for (int ipv4 = 0; ipv4 < 2; ipv4++)
		if (!port_address(topology, port, ipv4))
			topology_add_address(topology, port, &spare[ipv4]);
}

/* Saves the fabric as built, and reads that back so that every command numbers it alike. */
static int save_topology(struct lab *lab, uint64_t speed_bps)
{
	CLEANUP(new_file_discard) struct new_file file = {};
	int err = new_file_open(&file, lab_path(lab, "topology.yaml"));

	if (err)
		return err;
	vec_for_each(link, &lab->topology->links) {
		link->speed_bps = speed_bps;
		for (int end = 0; end < 2; end++)
			if (port_is_host(lab->topology, link->ends[end]))
				add_missing_addresses(lab->topology, link->ends[end]);
	}
	topology_write(lab->topology, false, file.stream);
	topology_free(&lab->topology);
	err = new_file_commit(&file);
	return err ? err : topology_load(file.path, &lab->topology);
}

/*
 * ECMP hashes addresses, ports and flow label, with no regard to the hash that a packet brings
 * along over veth; and ICMP errors come from the port of arrival, without limit. A kernel may lack
 * some.
 */
static void act_like_a_switch(uint32_t node)
{
	static const char *const settings[][2] = {
		{ "ipv4/fib_multipath_hash_fields", "0x37" },
		{ "ipv4/fib_multipath_hash_policy", "3" },
		{ "ipv6/fib_multipath_hash_fields", "0x3f" },
		{ "ipv6/fib_multipath_hash_policy", "3" },
		{ "ipv4/icmp_errors_use_inbound_ifaddr", "1" },
		{ "ipv4/icmp_ratemask", "0" },
		{ "ipv6/icmp/ratemask", "0" },
	};
	AUTO_FREE char *seed = xasprintf("%u", (uint32_t)fp_mix(node, 1) >> 1 | 1);

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		net_sysctl(settings[i][0], settings[i][1]);
	/* With one seed, every tier would hash alike. It serves IPv6 too. */
	net_sysctl("ipv4/fib_multipath_hash_seed", seed);
}

/* Interfaces that are added later inherit the defaults. */
static int add_namespace(struct lab *lab, uint32_t node)
{
	const char *forwards = lab->topology->nodes.items[node].role == ROLE_HOST ? "0" : "1";
	const char *const settings[][3] = {
		{ "ipv4", "forwarding", forwards }, { "ipv4", "rp_filter", "0" },
		{ "ipv6", "forwarding", forwards }, { "ipv6", "accept_ra", "0" },
		{ "ipv6", "addr_gen_mode", "1" },   { "ipv6", "disable_ipv6", "0" },
	};
	int err = netns_create(lab_netns(lab, node));
	NETNS_VISIT int home = err ? err : netns_enter(lab_netns(lab, node));

	if (home < 0)
		return home;
	for (size_t i = 0; i < 2 * ARRAY_SIZE(settings); i++) {
		const char *const *setting = settings[i / 2];

		err = link_sysctl(setting[0], i % 2 ? "default" : "all", setting[1], setting[2]);
		if (err)
			return fail_system(err, "cannot set %s %s in the lab: %s", setting[0],
					   setting[1], strerror(-err));
	}
	if (lab->topology->nodes.items[node].role != ROLE_HOST)
		act_like_a_switch(node);
	return link_set_up(1);
}

/* The link as it is really plugged. */
static struct topo_link as_plugged(const struct topology *topology, struct topo_link link,
				   const char *const swapped[2])
{
	for (int end = 0; end < 2 && swapped[0]; end++)
		for (int i = 0; i < 2; i++)
			if (!strcmp(port_name(topology, link.ends[end]), swapped[i])) {
				link.ends[end] = topology_find_port(topology, swapped[!i]);
				break;
			}
	return link;
}

static int add_cable(struct lab *lab, const struct topo_link *link,
		     const struct lab_options *options)
{
	const struct topology *topology = lab->topology;
	/*
	 * From inside one end, so that no interface or index is ever in the
	 * machine's own namespace.
	 */
	NETNS_VISIT int home =
		netns_enter(lab_netns(lab, topology->ports.items[link->ends[0]].node));
	AUTO_CLOSE int far = netns_open(lab_netns(lab, topology->ports.items[link->ends[1]].node));
	uint8_t macs[2][FP_MAC_LEN];
	struct veth_end ends[2];

	if (home < 0 || far < 0)
		return MIN(home, far);
	for (int end = 0; end < 2; end++) {
		const char *name = port_short_name(topology, link->ends[end]);
		uint32_t ifindex = lab_ifindex(topology, link->ends[end]);

		lab_mac(topology, link->ends[end], macs[end]);
		ends[end] = (struct veth_end){
			.name = is_interface_name(name) ?
					name :
					arena_printf(&lab->arena, "port%u", ifindex),
			.ifindex = ifindex,
			.mac = macs[end],
			.netns_fd = end ? far : -1,
			.queues = options->queues,
		};
	}
	return link_add_veth(ends, options->mtu);
}

static int attach_host(struct lab *lab, const struct planner *planner, uint32_t node,
		       const struct settings *settings)
{
	NETNS_VISIT int home = netns_enter(lab_netns(lab, node));
	CLEANUP(plan_free) struct plan plan = {};
	struct request request = { .settings = *settings, .reflection.rate = DEFAULT_REFLECT_RATE };
	int err;

	if (home < 0)
		return home;
	planner_plan(planner, node, &plan);
	planner_add_far_leaves(planner, node, &plan);
	err = plan_request(&plan, &request);
	request.settings.sweep_ns = LAB_SWEEP_NS;
	request.settings.max_paths = MAX(LAB_PATHS, path_table_capacity(&request));
	if (node == lab_collector(lab)) {
		request.collection.sflow = request.collection.mirror =
			(struct fp_senders){ 1,
					     { prefix_of(&(union fp_addr)LAB_AGENT_PREFIX, 112) } };
		request.collection.max_flows = FP_LOCAL_FLOWS;
		collection_declare(lab->topology, &request.collection);
	}
	if (!err && request.port_count)
		err = attach(lab_pin_root(lab, node), &request);
	free(request.paths);
	collection_free(&request.collection);
	return err;
}

static int attach_hosts(struct lab *lab, const struct settings *settings)
{
	CLEANUP(planner_free) struct planner *planner = NULL;
	int err = planner_new(lab->topology, &planner);

	for (uint32_t node = 0; node < lab->topology->nodes.count && !err && !stop_requested();
	     node++)
		if (lab->topology->nodes.items[node].role == ROLE_HOST) {
			progress_show("attaching on node %u of %zu", node + 1,
				      lab->topology->nodes.count);
			err = attach_host(lab, planner, node, settings);
		}
	return err;
}

static int note_collector(struct lab *lab, const char *name)
{
	uint32_t node;
	int err = lab_find_node(lab, name, &node);

	if (!err &&
	    (lab->topology->nodes.items[node].role != ROLE_HOST ||
	     next_cabled(lab->topology, lab->topology->nodes.items[node].first_port) == NONE))
		return fail_input("--collector is %s, which is not a cabled host", name);
	if (!err && symlink(arena_printf(&lab->arena, "%u", node), lab_path(lab, "collector")))
		return fail_errno("cannot write to %s", lab->folder);
	return err;
}

static int build(struct lab *lab, const struct lab_options *options)
{
	int err;

	if (mkdir(lab_path(lab, "ns"), 0755) || mkdir(lab_path(lab, "bpf"), 0700) ||
	    mount("fabprobe", lab_path(lab, "bpf"), "bpf", 0, "mode=700"))
		return fail_errno("cannot mount a bpffs in %s", lab->folder);
	if (options->collector)
		lab_equip_switches(lab->topology);
	err = save_topology(lab, options->speed_bps);
	if (!err && options->collector)
		err = note_collector(lab, options->collector);
	for (uint32_t node = 0; !err && node < lab->topology->nodes.count; node++)
		err = add_namespace(lab, node);
	for (size_t link = 0; !err && link < lab->topology->links.count; link++) {
		struct topo_link plugged = as_plugged(
			lab->topology, lab->topology->links.items[link], options->swapped);

		progress_show("laying cable %zu of %zu", link + 1, lab->topology->links.count);
		err = add_cable(lab, &plugged, options);
	}
	if (!err)
		err = lab_set_up_forwarding(lab, options);
	if (!err && !options->no_attach)
		err = attach_hosts(lab, &options->settings);
	if (!err && !options->no_lldp)
		err = lab_announce(lab);
	return !err && stop_requested() ? fail_system(-EINTR, "interrupted; the lab is removed") :
					  err;
}

/* Returns a lock on it. What a `lab up` that was killed has left is cleared away. */
static int claim_folder(struct lab *lab)
{
	for (;;) {
		bool made = (mkdir(LAB_ROOT, 0755), !mkdir(lab->folder, 0755));
		AUTO_CLOSE int fd = made || errno == EEXIST ?
					    open(lab->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) :
					    -1;
		int err;

		if (fd < 0)
			return fail_errno("cannot create %s", lab->folder);
		if (flock(fd, LOCK_EX | LOCK_NB) || !access(lab_path(lab, "complete"), F_OK))
			return fail_system(
				-EEXIST,
				"a lab named %s is up already; run `fabprobe lab down`, or name another with --lab",
				lab->name);
		if (made)
			return TAKE(fd, -1);
		err = lab_down(lab);
		if (err < 0)
			return err;
	}
}

int lab_up(struct lab *lab, const struct lab_options *options)
{
	CLEANUP(planner_free) struct planner *trial = NULL;
	AUTO_CLOSE int lock = -1;
	int err = check_buildable(lab->topology);

	for (int i = 0; i < 2 && !err && options->swapped[0]; i++) {
		uint32_t port = topology_find_port(lab->topology, options->swapped[i]);

		if (port == NONE || !port_link(lab->topology, port))
			err = fail_input(
				"--swap has %s, which is no cabled port of the lab; write node:port",
				options->swapped[i]);
	}
	/* On the user's own file, so that a mistake is reported with their line number. */
	if (!err && !options->no_attach)
		err = planner_new(lab->topology, &trial);
	if (err)
		return err;
	lock = claim_folder(lab);
	if (lock < 0)
		return lock;
	progress_begin();
	err = build(lab, options);
	progress_end();
	if (!err && mknod(lab_path(lab, "complete"), S_IFREG | 0644, 0))
		err = fail_errno("cannot write to %s", lab->folder);
	if (err)
		lab_down(lab);
	return err;
}
