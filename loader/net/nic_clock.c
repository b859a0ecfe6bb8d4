// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/net/nic_clock.h"

#include <fcntl.h>
#include <linux/ethtool.h>
#include <linux/net_tstamp.h>
#include <linux/ptp_clock.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/timex.h>

#include "loader/base/clock.h"

/* The send time is the system's, so every nanosecond of this goes into the RTT. */
#define MAX_OFFSET_NS 2000

uint64_t tai_offset_ns(void)
{
	struct timex state = {};

	return adjtimex(&state) < 0 ? 0 : MAX(state.tai, 0) * FP_NS_PER_S;
}

static int64_t ptp_ns(const struct ptp_clock_time *time)
{
	return time->sec * (int64_t)FP_NS_PER_S + time->nsec;
}

/* Measures the NIC clock's lead over CLOCK_REALTIME, using the most tightly bracketed reading. */
static bool measure_lead(int index, int64_t *lead_ns)
{
	AUTO_FREE char *path = xasprintf("/dev/ptp%d", index);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct ptp_sys_offset readings = { .n_samples = PTP_MAX_SAMPLES };
	int64_t tightest = INT64_MAX;

	if (fd < 0 || ioctl(fd, PTP_SYS_OFFSET, &readings))
		return false;
	for (const struct ptp_clock_time *at = readings.ts; at < readings.ts + 2 * PTP_MAX_SAMPLES;
	     at += 2)
		if (ptp_ns(at + 2) - ptp_ns(at) < tightest) {
			tightest = ptp_ns(at + 2) - ptp_ns(at);
			*lead_ns = ptp_ns(at + 1) - ptp_ns(at) - tightest / 2;
		}
	return true;
}

enum fp_clock nic_clock(const struct link *link, const char **why_not)
{
	struct ethtool_ts_info info = { .cmd = ETHTOOL_GET_TS_INFO };
	struct hwtstamp_config config = {};
	int64_t lead_ns = 0;

	if (link_ioctl(link->name, SIOCETHTOOL, &info) ||
	    !(info.so_timestamping & SOF_TIMESTAMPING_RX_HARDWARE))
		*why_not = "its driver has no receive timestamps";
	else if (link_ioctl(link->name, SIOCGHWTSTAMP, &config) ||
		 config.rx_filter != HWTSTAMP_FILTER_ALL)
		*why_not = "it does not stamp every packet; turn that on with `hwstamp_ctl -r 1`";
	else if (!measure_lead(info.phc_index, &lead_ns))
		*why_not = "its clock cannot be read";
	else if (llabs(lead_ns - (int64_t)tai_offset_ns()) <= MAX_OFFSET_NS)
		return FP_CLOCK_NIC_TAI;
	else if (llabs(lead_ns) <= MAX_OFFSET_NS)
		return FP_CLOCK_NIC_UTC;
	else
		*why_not =
			"its clock is over 2 us from the system's; keep them together with phc2sys";
	return FP_CLOCK_SOFTWARE;
}
