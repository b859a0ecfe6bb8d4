// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * No NIC that QEMU emulates has DCB. This module gives each veth named eth* the few operations that
 * make the kernel's own dcbnl keep an APP table and PFC settings for it. They share the PFC
 * settings.
 */
#include <linux/module.h>
#include <linux/netdevice.h>
#include <net/dcbnl.h>
#include <net/rtnetlink.h>

static u8 pfc_enabled;

/* The APP selector to list as trusted. With 0 there is no such list, as on mlx5, bnxt and ice. */
static u8 trusted;
module_param(trusted, byte, 0644);

static int get_pfc(struct net_device *dev, struct ieee_pfc *pfc)
{
	pfc->pfc_cap = IEEE_8021QAZ_MAX_TCS;
	pfc->pfc_en = pfc_enabled;
	return 0;
}

static int set_pfc(struct net_device *dev, struct ieee_pfc *pfc)
{
	pfc_enabled = pfc->pfc_en;
	return 0;
}

static int get_trust(struct net_device *dev, u8 *selectors, int *count)
{
	selectors[0] = trusted;
	*count = 1;
	return trusted ? 0 : -EOPNOTSUPP;
}

static const struct dcbnl_rtnl_ops operations = {
	.ieee_getpfc = get_pfc,
	.ieee_setpfc = set_pfc,
	.dcbnl_getapptrust = get_trust,
};

/* The kernel also calls this for the devices that exist when the module is loaded or removed. */
static int on_device(struct notifier_block *block, unsigned long event, void *info)
{
	struct net_device *dev = netdev_notifier_info_to_dev(info);

	if (!dev->rtnl_link_ops || strcmp(dev->rtnl_link_ops->kind, "veth") != 0)
		return NOTIFY_DONE;
	/*
	 * dcbnl files APP entries by ifindex alone, so deleting a device with DCB in another
	 * namespace, such as a trial pacer, would flush those of the port under test.
	 */
	if (!str_has_prefix(dev->name, "eth"))
		return NOTIFY_DONE;
	if (event == NETDEV_REGISTER)
		dev->dcbnl_ops = &operations;
	else if (event == NETDEV_UNREGISTER)
		dev->dcbnl_ops = NULL;
	return NOTIFY_DONE;
}

static struct notifier_block notifier = { .notifier_call = on_device };

module_driver(notifier, register_netdevice_notifier, unregister_netdevice_notifier);
MODULE_DESCRIPTION("DCB tables for veth devices, for fabprobe's tests");
MODULE_LICENSE("Dual BSD/GPL");
