// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/attach/features.h"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <sched.h>
#include <string.h>

#include "loader/instance/instance.h"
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
		err = link_add_veth(ends, 1500);
	if (!err)
		err = link_by_name(ends[0].name, &link);
	if (!err)
		err = tc_pace(link.ifindex, FP_TOKEN_LEN, FP_NS_PER_MS);
	return err ? err : tc_attach(link.ifindex, TC_INGRESS, 1, object_program_fd(object, NULL));
}

char *kernel_lacks(void)
{
	AUTO_INSTANCE struct instance *instance = instance_new(NULL, 1);
	CLEANUP(object_close) struct bpf_object *object = NULL;
	int err = instance_create_maps(instance);
	char *why;

	if (!err)
		err = object_start(OBJECT_RX_XDP, instance, &object);
	if (!err)
		err = try_pacer(instance);
	why = err ? xstrdup(error_message() ? error_message() : strerror(-err)) : NULL;
	error_clear();
	return why;
}

/* Features have no fixed numbers, so they are found by name. */
static bool feature_is_on(const char *name, const char *feature)
{
	enum {
		MOST = 256
	};
	AUTO_FREE struct ethtool_gstrings *names =
		xcalloc(1, sizeof(*names) + MOST * ETH_GSTRING_LEN);
	AUTO_FREE struct ethtool_gfeatures *state =
		xcalloc(1, sizeof(*state) + MOST / 32 * sizeof(state->features[0]));

	*names = (struct ethtool_gstrings){ ETHTOOL_GSTRINGS, ETH_SS_FEATURES };
	*state = (struct ethtool_gfeatures){ ETHTOOL_GFEATURES, MOST / 32 };
	if (link_ioctl(name, SIOCETHTOOL, state) || state->size > MOST / 32 ||
	    link_ioctl(name, SIOCETHTOOL, names))
		return false;
	for (size_t i = 0; i < names->len; i++)
		if (!strncmp((char *)names->data + i * ETH_GSTRING_LEN, feature, ETH_GSTRING_LEN))
			return state->features[i / 32].active >> i % 32 & 1;
	return false;
}

struct link_features link_features(const char *name)
{
	struct ethtool_drvinfo driver = { .cmd = ETHTOOL_GDRVINFO };
	struct link_features features = {
		.lro = feature_is_on(name, "rx-lro") || feature_is_on(name, "rx-gro-hw"),

	};

	if (!link_ioctl(name, SIOCETHTOOL, &driver))
		COPY_TEXT(features.driver, driver.driver);
	return features;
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
