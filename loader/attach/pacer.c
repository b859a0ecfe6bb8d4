// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/attach/pacer.h"

#include <arpa/inet.h>
#include <bpf/bpf.h>
#include <linux/if_packet.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "loader/base/clock.h"
#include "loader/instance/objects.h"
#include "loader/net/link.h"
#include "loader/net/tc.h"

#define ALIAS_PREFIX "fabprobe pacer of "
#define PATIENCE_NS (5 * FP_NS_PER_S)
#define POLL_NS (200 * FP_NS_PER_US)
#define RESEED_NS (25 * FP_NS_PER_MS)

struct pair {
	struct link paced;   /* has the qdisc */
	struct link ticking; /* has the program */
};

static void name_pair(struct fp_manifest *manifest, struct pair *pair)
{
	snprintf(pair->paced.name, FP_IFNAME_LEN, PACER_PREFIX "%uq", manifest->id);
	snprintf(pair->ticking.name, FP_IFNAME_LEN, PACER_PREFIX "%ut", manifest->id);
	COPY_TEXT(manifest->pacer_ifname, pair->paced.name);
}

static int find_pair(struct pair *pair)
{
	int err = link_by_name(pair->paced.name, &pair->paced);

	return err ? err : link_by_name(pair->ticking.name, &pair->ticking);
}

/*
 * A token can be lost, to a link flap or a full backlog. The kernel's own router solicitations,
 * made to repeat every second for ever, are the seeds that replace it. Once they have stopped they
 * start again only with IPv6 itself, so IPv6 is turned off first and on last.
 */
static const char *const seed_settings[][2] = {
	{ "disable_ipv6", "1" },
	{ "accept_dad", "0" },
	{ "accept_ra", "2" },
	{ "addr_gen_mode", "0" },
	{ "router_solicitations", "-1" },
	{ "router_solicitation_interval", "1" },
	{ "router_solicitation_max_interval", "1" },
	{ "disable_ipv6", "0" },
};

static void arrange_seeds(const struct pair *pair)
{
	int err = link_sysctl("ipv6", pair->ticking.name, "disable_ipv6", "1");

	for (size_t i = 0; i < ARRAY_SIZE(seed_settings) && !err; i++)
		err = link_sysctl("ipv6", pair->paced.name, seed_settings[i][0],
				  seed_settings[i][1]);
	if (err)
		notice("cannot set the IPv6 options of %s (%s): a pacer that loses its token will wait for the next `attach`",
		       pair->paced.name, strerror(-err));
}

const char *pacer_changed_seed_setting(const struct instance *instance)
{
	long value;

	for (size_t i = 1; i < ARRAY_SIZE(seed_settings); i++)
		if (link_sysctl_read("ipv6", instance->maps.manifest->pacer_ifname,
				     seed_settings[i][0], &value) ||
		    value != strtol(seed_settings[i][1], NULL, 10))
			return seed_settings[i][0];
	return NULL;
}

char *pacer_pin_root(const char *interface)
{
	AUTO_FREE char *alias = interface[0] ? link_alias(interface) : NULL;

	if (!alias || strncmp(alias, ALIAS_PREFIX, strlen(ALIAS_PREFIX)) != 0)
		return NULL;
	return xstrdup(alias + strlen(ALIAS_PREFIX));
}

static int create_pair(const struct instance *instance, struct pair *pair)
{
	AUTO_FREE char *alias = xasprintf(ALIAS_PREFIX "%s", instance->root);
	struct veth_end ends[2] = {
		{ .name = pair->paced.name, .netns_fd = -1 },
		{ .name = pair->ticking.name, .netns_fd = -1 },
	};
	int err = link_add_veth(ends, PACER_MTU);

	if (err)
		return err;
	err = find_pair(pair);
	if (err)
		return fail_system(err, "the pacer's interface %s was renamed or removed",
				   pair->paced.name);
	err = link_set_alias(pair->paced.ifindex, alias);
	return err ? err : link_set_alias(pair->ticking.ifindex, alias);
}

int pacer_build(struct instance *instance, uint64_t interval_ns, int cpu)
{
	CLEANUP(object_close) struct bpf_object *object = NULL;
	struct fp_config *config = instance->maps.config;
	AUTO_FREE char *pin = xasprintf("%s/fabprobe_pacer", instance->root);
	/* An operator who loads our objects with bpftool pins the program there. */
	AUTO_CLOSE int pinned = bpf_obj_get(pin);
	struct pair pair = {};
	int err = pinned < 0 ? object_start(OBJECT_PACER, instance, &object) : 0;

	/* If the pins are lost, this keeps the record of what else the instance has changed. */
	if (object &&
	    bpf_prog_bind_map(object_program_fd(object, NULL), instance->fds[MAP_manifest], NULL))
		return fail_errno("cannot bind the manifest to the pacer's program");
	name_pair(instance->maps.manifest, &pair);
	if (!err && find_pair(&pair))
		err = create_pair(instance, &pair);
	if (err)
		return err;
	arrange_seeds(&pair);

	if (cpu >= 0 || (config->pacer_ifindex && config->pacer_cpu >= 0))
		err = link_steer(pair.ticking.name, cpu);
	/* The program goes first: an older one's token may be too long for our qdisc. */
	if (!err)
		err = tc_attach(pair.ticking.ifindex, TC_INGRESS, 1,
				object ? object_program_fd(object, NULL) : pinned);
	if (!err)
		err = tc_pace(pair.paced.ifindex, FP_TOKEN_LEN, interval_ns);
	if (!err)
		err = link_set_up(pair.ticking.ifindex);
	if (!err)
		err = link_set_up(pair.paced.ifindex);
	if (err)
		return err;
	config->interval_ns = interval_ns;
	config->pacer_cpu = cpu;
	config->pacer_ifindex = pair.paced.ifindex;
	return 0;
}

static void send_seed(int fd, uint32_t ifindex)
{
	struct sockaddr_ll to = {
		.sll_family = AF_PACKET,
		.sll_protocol = htons(FP_ETH_IPV6),
		.sll_ifindex = (int)ifindex,
		.sll_halen = FP_MAC_LEN,
		.sll_addr = { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff },
	};
	struct fp_ipv6 empty = { .version_class_label = htonl(6U << 28), .next = FP_PROTO_NONE };

	sendto(fd, &empty, sizeof(empty), MSG_DONTWAIT, (void *)&to, sizeof(to));
}

int pacer_start(const struct instance *instance)
{
	AUTO_CLOSE int fd = socket(AF_PACKET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	const struct fp_config *config = instance->maps.config;
	const __u64 *serial = &instance->maps.pacer->token_serial;
	uint64_t first = __atomic_load_n(serial, __ATOMIC_RELAXED);
	uint64_t deadline_ns = monotonic_ns() + PATIENCE_NS + 2 * config->interval_ns;
	uint64_t seeded_ns = 0;

	if (fd < 0)
		return fail_errno("cannot open a packet socket to seed the pacer");
	/* The program ignores a seed while it has a token, or had one a moment ago. */
	while (__atomic_load_n(serial, __ATOMIC_RELAXED) - first < 2) {
		uint64_t now_ns = monotonic_ns();

		if (now_ns > deadline_ns)
			return fail_system(
				-ETIMEDOUT,
				"the pacer does not start: packets sent into %s do not reach its program",
				instance->maps.manifest->pacer_ifname);
		if (now_ns - seeded_ns > RESEED_NS + config->interval_ns) {
			send_seed(fd, config->pacer_ifindex);
			seeded_ns = now_ns;
		}
		sleep_ns(POLL_NS);
	}
	return 0;
}

int pacer_remove(struct instance *instance)
{
	struct fp_manifest *manifest = instance->maps.manifest;
	int err = manifest->pacer_ifname[0] ? link_delete(manifest->pacer_ifname) : 0;

	if (err)
		return err;
	manifest->pacer_ifname[0] = '\0';
	if (instance->maps.config)
		instance->maps.config->pacer_ifindex = 0;
	return 0;
}

int pacer_hold(struct instance *instance)
{
	uint64_t deadline_ns = monotonic_ns() + PATIENCE_NS;

	/* We have the instance's lock, so an earlier holder can only be a command that died. */
	while (__sync_val_compare_and_swap(&instance->maps.pacer->owner, FP_PACER_FREE,
					   FP_PACER_HELD) == FP_PACER_TICKING)
		if (monotonic_ns() > deadline_ns)
			return fail_system(-ETIMEDOUT, "the pacer's CPU is stuck in a tick");
	return 0;
}

void pacer_release(struct instance *instance)
{
	__sync_bool_compare_and_swap(&instance->maps.pacer->owner, FP_PACER_HELD, FP_PACER_FREE);
}
