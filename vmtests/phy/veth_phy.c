// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * No NIC that QEMU emulates has FEC or a module. This gives each veth named phy* both, through the
 * operations that the kernel's own ethtool code calls. The test supplies the module's memory.
 */
#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/ethtool.h>
#include <linux/module.h>
#include <linux/netdevice.h>
#include <net/rtnetlink.h>

#define HALF_PAGE 128
#define PAGES 0x12
#define LANES 4
/* A byte takes nine bits on a bus of 100 kHz. */
#define BYTE_US 90

/* The lower half of page 0, and then the upper half of each page. */
static u8 memory[HALF_PAGE * (PAGES + 1)];
static struct debugfs_blob_wrapper blob = { memory, sizeof(memory) };
static struct dentry *folder;

static ulong corrected, lost, fcs_errors, link_downs, pause_frames, pause_us;
module_param(corrected, ulong, 0644);
module_param(lost, ulong, 0644);
module_param(fcs_errors, ulong, 0644);
module_param(link_downs, ulong, 0644);
module_param(pause_frames, ulong, 0644);
module_param(pause_us, ulong, 0644);

/* The module is pulled after so many more reads; never, if this is negative. */
static int reads_left = -1;
module_param(reads_left, int, 0644);
static uint flag_reads;
module_param(flag_reads, uint, 0644);

static const struct ethtool_ops *veth_operations;
static struct ethtool_ops operations;

static int get_fec(struct net_device *dev, struct ethtool_fecparam *fec)
{
	fec->fec = fec->active_fec = ETHTOOL_FEC_RS;
	return 0;
}

/* Codewords are counted by lane, which the kernel adds up, and bits in all. */
static void get_fec_stats(struct net_device *dev, struct ethtool_fec_stats *stats)
{
	for (int lane = 0; lane < LANES; lane++)
		stats->corrected_blocks.lanes[lane] = corrected + lane;
	stats->uncorrectable_blocks.total = lost;
	stats->corrected_bits.total = 5 * corrected;
}

static void get_mac_stats(struct net_device *dev, struct ethtool_eth_mac_stats *stats)
{
	stats->FrameCheckSequenceErrors = fcs_errors;
	stats->OctetsReceivedOK = 123456;
}

static void get_phy_stats(struct net_device *dev, struct ethtool_eth_phy_stats *stats)
{
	stats->SymbolErrorDuringCarrier = 77;
}

static void get_link_stats(struct net_device *dev, struct ethtool_link_ext_stats *stats)
{
	stats->link_down_events = link_downs;
}

static int count_strings(struct net_device *dev, int set)
{
	return set == ETH_SS_STATS ? 2 : -EOPNOTSUPP;
}

static void get_strings(struct net_device *dev, u32 set, u8 *data)
{
	ethtool_puts(&data, "tx_prio3_pause");
	ethtool_puts(&data, "tx_prio3_pause_duration");
}

static void get_stats(struct net_device *dev, struct ethtool_stats *stats, u64 *data)
{
	data[0] = pause_frames;
	data[1] = pause_us;
}

static bool touches(const struct ethtool_module_eeprom *read, u8 page, u32 first, u32 last)
{
	return read->page == page && read->offset <= last && read->offset + read->length > first;
}

static bool touches_flags(const struct ethtool_module_eeprom *read)
{
	if (memory[0] == 0x11)
		return touches(read, 0, 3, 21);
	return touches(read, 0, 8, 13) || touches(read, 0x11, 134, 153);
}

static int get_eeprom(struct net_device *dev, const struct ethtool_module_eeprom *read,
		      struct netlink_ext_ack *extack)
{
	if (!reads_left || read->page >= PAGES || read->bank)
		return -EIO;
	if (reads_left > 0)
		reads_left--;
	flag_reads += touches_flags(read);
	fsleep(BYTE_US * read->length);
	memcpy(read->data, memory + HALF_PAGE * read->page + read->offset, read->length);
	return read->length;
}

static void equip(struct net_device *dev)
{
	if (!veth_operations) {
		veth_operations = dev->ethtool_ops;
		operations = *veth_operations;
		operations.get_fecparam = get_fec;
		operations.get_fec_stats = get_fec_stats;
		operations.get_eth_mac_stats = get_mac_stats;
		operations.get_eth_phy_stats = get_phy_stats;
		operations.get_link_ext_stats = get_link_stats;
		operations.get_sset_count = count_strings;
		operations.get_strings = get_strings;
		operations.get_ethtool_stats = get_stats;
		operations.get_module_eeprom_by_page = get_eeprom;
	}
	dev->ethtool_ops = &operations;
}

static int on_device(struct notifier_block *block, unsigned long event, void *info)
{
	struct net_device *dev = netdev_notifier_info_to_dev(info);

	if (!dev->rtnl_link_ops || strcmp(dev->rtnl_link_ops->kind, "veth") != 0)
		return NOTIFY_DONE;
	if (event == NETDEV_REGISTER && str_has_prefix(dev->name, "phy"))
		equip(dev);
	else if (event == NETDEV_UNREGISTER && dev->ethtool_ops == &operations)
		dev->ethtool_ops = veth_operations;
	return NOTIFY_DONE;
}

static struct notifier_block notifier = { .notifier_call = on_device };

static int __init start(void)
{
	int err = register_netdevice_notifier(&notifier);

	if (err)
		return err;
	folder = debugfs_create_dir("veth_phy", NULL);
	debugfs_create_blob("memory", 0600, folder, &blob);
	return 0;
}

static void __exit stop(void)
{
	debugfs_remove_recursive(folder);
	unregister_netdevice_notifier(&notifier);
}

module_init(start);
module_exit(stop);
MODULE_DESCRIPTION("FEC counts and a module for veth devices, for fabprobe's tests");
MODULE_LICENSE("Dual BSD/GPL");
