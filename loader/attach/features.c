// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/attach/features.h"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <sched.h>
#include <string.h>

#include "loader/attach/pacer.h"
#include "loader/instance/objects.h"
#include "loader/net/netns.h"
#include "loader/net/tc.h"

static int try_pacer(const struct instance *instance)
{
	const struct veth_end ends[2] = { { "paced", .netns_fd = -1 },
					  { "ticking", .netns_fd = -1 } };
	CLEANUP(object_close) struct bpf_object *object = NULL;
	NETNS_VISIT int home = netns_open("/proc/thread-self/ns/net");
	struct link link = {};
	int err = home < 0 ? home : object_start(OBJECT_PACER, instance, &object);

	if (!err && unshare(CLONE_NEWNET))
		return fail_errno("cannot make a network namespace to try the pacer in");
	if (!err)
		err = link_add_veth(ends, PACER_MTU);
	if (!err)
		err = link_by_name(ends[0].name, &link);
	if (!err)
		err = tc_pace(link.ifindex, FP_TOKEN_LEN, FP_NS_PER_MS);
	return err ? err : tc_attach(link.ifindex, TC_INGRESS, 1, object_program_fd(object, NULL));
}

static char *take_error(int err)
{
	char *why = xstrdup(error_message() ? error_message() : strerror(-err));

	error_clear();
	return why;
}

struct kernel_faults kernel_try(void)
{
	AUTO_INSTANCE struct instance *instance = instance_new(NULL, 1);
	CLEANUP(object_close) struct bpf_object *object = NULL;
	struct kernel_faults faults = {};
	int err = instance_create_maps(instance);

	if (!err)
		err = try_pacer(instance);
	if (!err && object_start(OBJECT_RX_XDP, instance, &object)) {
		faults.xdp = take_error(-EINVAL);
		err = object_start(OBJECT_RX_TC, instance, &object);
	}
	if (err)
		faults.fatal = take_error(err);
	return faults;
}

void kernel_faults_free(struct kernel_faults *faults)
{
	free(faults->fatal);
	free(faults->xdp);
}

void link_statistics(const char *name,
		     void (*each)(void *context, const char *name, uint64_t value), void *context)
{
	struct ethtool_drvinfo driver = { .cmd = ETHTOOL_GDRVINFO };
	/* The kernel writes as many as there are by then, and queues can be added meanwhile. */
	size_t room = link_ioctl(name, SIOCETHTOOL, &driver) ? 0 : 65536 + driver.n_stats;
	AUTO_FREE struct ethtool_gstrings *names =
		xcalloc(1, sizeof(*names) + room * ETH_GSTRING_LEN);
	AUTO_FREE struct ethtool_stats *values =
		xcalloc(1, sizeof(*values) + room * sizeof(values->data[0]));
	char text[ETH_GSTRING_LEN + 1] = "";

	*names = (struct ethtool_gstrings){ ETHTOOL_GSTRINGS, ETH_SS_STATS };
	values->cmd = ETHTOOL_GSTATS;
	if (!room || link_ioctl(name, SIOCETHTOOL, names) ||
	    link_ioctl(name, SIOCETHTOOL, values) || names->len != values->n_stats)
		return;
	for (size_t i = 0; i < names->len; i++)
		each(context, memcpy(text, names->data + i * ETH_GSTRING_LEN, ETH_GSTRING_LEN),
		     values->data[i]);
}
