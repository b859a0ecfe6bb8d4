// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/link/port.h"

#include <fnmatch.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>

#include "loader/attach/features.h"
#include "loader/net/dcb.h"
#include "loader/net/route.h"
#include "user/collect/link/module.h"

/* No pattern has a wildcard in its first bytes, which spares most calls of fnmatch(). */
#define LITERAL_PREFIX 3

/* The names in `ethtool -S`, for mlx5, bnxt_en, ice and ionic. Those that a port has add up. */
static const struct {
	enum link_counter counter;
	const char *pattern;
} spellings[] = {
	{ LINK_corrected_bits, "rx_corrected_bits_phy" },
	{ LINK_corrected_bits, "rx_corrected_bits" },
	{ LINK_corrected_codewords, "rx_fec_corrected_blocks" },
	{ LINK_lost_codewords, "rx_fec_uncorrectable_blocks" },
	{ LINK_fcs_errors, "rx_crc_errors_phy" },
	{ LINK_fcs_errors, "rx_fcs_err_frames" },
	{ LINK_fcs_errors, "rx_crc_errors.nic" },
	{ LINK_fcs_errors, "frames_rx_bad_fcs" },
	{ LINK_fcs_errors, "rx_crc_errors" },
	{ LINK_symbol_errors, "rx_symbol_err_phy" },
	{ LINK_symbol_errors, "illegal_bytes.nic" },
	{ LINK_link_downs, "link_down_events_phy" },
	{ LINK_link_downs, "link_down_events" },
	{ LINK_pauses_sent, "tx_prio[0-7]_pause" },
	{ LINK_pauses_sent, "tx_global_pause" },
	{ LINK_pauses_sent, "tx_pfc_ena_frames_pri[0-7]" },
	{ LINK_pauses_sent, "tx_priority_[0-7]_xoff.nic" },
	{ LINK_pauses_sent, "frames_tx_pripause" },
	{ LINK_pauses_received, "rx_prio[0-7]_pause" },
	{ LINK_pauses_received, "rx_global_pause" },
	{ LINK_pauses_received, "rx_pfc_ena_frames_pri[0-7]" },
	{ LINK_pauses_received, "rx_priority_[0-7]_xoff.nic" },
	{ LINK_pauses_received, "frames_rx_pripause" },
	{ LINK_pausing_us, "tx_prio[0-7]_pause_duration" },
	{ LINK_pausing_us, "tx_global_pause_duration" },
	{ LINK_pausing_us, "pfc_pri[0-7]_tx_duration_us" },
	{ LINK_paused_us, "rx_prio[0-7]_pause_duration" },
	{ LINK_paused_us, "rx_global_pause_duration" },
	{ LINK_paused_us, "pfc_pri[0-7]_rx_duration_us" },
	{ LINK_storms, "tx_pause_storm_error_events" },
	{ LINK_rx_bytes, "rx_bytes_phy" },
	{ LINK_rx_bytes, "rx_bytes.nic" },
	{ LINK_rx_bytes, "octets_rx_ok" },
};

static void add_to(uint64_t *total, uint64_t value)
{
	*total = (*total == TOTAL_UNKNOWN ? 0 : *total) + value;
}

void link_take_statistic(void *totals, const char *name, uint64_t value)
{
	for (size_t i = 0; value != TOTAL_UNKNOWN && i < ARRAY_SIZE(spellings); i++)
		if (!strncmp(spellings[i].pattern, name, LITERAL_PREFIX) &&
		    !fnmatch(spellings[i].pattern, name, 0))
			add_to((uint64_t *)totals + spellings[i].counter, value);
}

_Static_assert(PHY_UNKNOWN == TOTAL_UNKNOWN && PHY_FEC_BINS == FEC_BINS,
	       "a phy is copied as it is");

void end_take_phy(struct link_end *end, const struct phy *phy)
{
	end->totals[LINK_corrected_bits] = phy->corrected_bits;
	end->totals[LINK_corrected_codewords] = phy->corrected_codewords;
	end->totals[LINK_lost_codewords] = phy->lost_codewords;
	end->totals[LINK_fcs_errors] = phy->fcs_errors;
	end->totals[LINK_symbol_errors] = phy->symbol_errors;
	end->totals[LINK_link_downs] = phy->link_downs;
	end->totals[LINK_rx_bytes] = phy->rx_bytes;
	memcpy(end->fec_histogram, phy->histogram, sizeof(end->fec_histogram));
	for (size_t bin = FEC_NEARLY_LOST_BIN; phy->has_histogram && bin < FEC_BINS; bin++)
		add_to(&end->totals[LINK_nearly_lost_codewords], phy->histogram[bin]);
	if (!end->down)
		end->settings[SETTING_fec] = phy->fec;
}

static void read_counters(const struct link *link, struct link_end *end)
{
	struct link_end own = link_end_named(NULL, END_HOST);
	struct phy phy;

	phy_read(link->ifindex, &phy);
	end_take_phy(end, &phy);
	link_statistics(link->name, link_take_statistic, own.totals);
	for (enum link_counter counter = 0; counter < LINK_COUNTER_COUNT; counter++)
		if (end->totals[counter] == TOTAL_UNKNOWN)
			end->totals[counter] = own.totals[counter];
}

static void read_adapter(const struct link *link, struct arena *arena, struct link_end *end)
{
	struct ethtool_drvinfo info = { .cmd = ETHTOOL_GDRVINFO };
	const char *model;

	if (link_ioctl(link->name, SIOCETHTOOL, &info) || !info.driver[0])
		return;
	model = sysfs_read(arena_printf(arena, "/sys/bus/pci/devices/%.32s", info.bus_info),
			   "device", arena);
	end->adapter =
		arena_printf(arena, "%.32s%s%s", info.driver, model ? " " : "", model ? model : "");
	if (info.fw_version[0])
		end->settings[SETTING_firmware] = arena_printf(arena, "%.32s", info.fw_version);
}

static void read_priorities(const struct link *link, struct arena *arena, struct link_end *end)
{
	const char *list = NULL;
	struct dcb dcb;

	dcb_read(link, &dcb);
	if (dcb.err)
		return;
	end->settings[SETTING_trust] = dcb.trusts_dscp ? "dscp" : "pcp";
	for (int priority = 0; priority < 8; priority++)
		if (dcb.pfc_priorities >> priority & 1)
			list = arena_printf(arena, "%s%s%d", list ? list : "", list ? "," : "",
					    priority);
	if (dcb.has_pfc)
		end->settings[SETTING_pfc] = list ? list : "off";
}

/*
 * Jobs name one index for all nodes: that of the RoCEv2 GID of the IPv4 address, if there is one.
 */
static void read_gid_index(const struct link *link, const struct rdma_port *port,
			   struct arena *arena, struct link_end *end)
{
	AUTO_FREE union fp_addr *addresses = NULL;
	const union fp_addr *chosen = NULL;
	size_t count = 0;
	int index;

	if (addresses_list(link_routed_ifindex(link), &addresses, &count))
		error_clear();
	for (size_t i = 0; i < count; i++)
		if (gid_is_routable(&addresses[i]) &&
		    (!chosen || (addr_is_ipv4(&addresses[i]) && !addr_is_ipv4(chosen))))
			chosen = &addresses[i];
	if (!chosen)
		return;
	index = rdma_port_find_gid(port, chosen, arena);
	end->settings[SETTING_gid_index] = index < 0 ? "none" : arena_printf(arena, "%d", index);
}

void port_read_end(const struct link *link, const struct rdma_ports *rdma, struct arena *arena,
		   struct link_end *end)
{
	end->down = !link->carrier;
	end->speed_bps = link->carrier ? link_speed_bps(link->name) : 0;
	read_counters(link, end);
	read_adapter(link, arena, end);
	read_priorities(link, arena, end);
	end->settings[SETTING_mtu] = arena_printf(arena, "%u", link->mtu);
	if (end->speed_bps)
		end->settings[SETTING_speed] =
			arena_strdup(arena, format_speed((double)end->speed_bps).text);
	vec_for_each(port, &rdma->list)
		if (link->carrier && port->roce && port->interface &&
		    !strcmp(port->interface, link->name))
			read_gid_index(link, port, arena, end);
}

static int read_eeprom(void *ifindex, uint8_t page, uint8_t offset, uint8_t *data, size_t len)
{
	return module_eeprom_read(*(uint32_t *)ifindex, page, offset, data, len);
}

void port_read_module(const struct link *link, struct fp_module *module)
{
	uint32_t ifindex = link->ifindex;

	module_read(&(struct module_bus){ read_eeprom, &ifindex }, module);
}
