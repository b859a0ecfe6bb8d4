// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/nic.h"

#include <fnmatch.h>
#include <string.h>

#include "loader/attach/features.h"
#include "user/collect/rdma_device.h"

#define READING_SPACING_NS (2 * FP_NS_PER_S)

_Static_assert(NIC_COUNTER_COUNT <= FP_NIC_COUNTERS, "fp_nic_reading needs room for every counter");

/*
 * Files in hw_counters, for mlx5, bnxt_re, irdma, ionic and rxe. Those of one entry add up. A
 * driver may have two names for a count, so the first entry that it has stands.
 */
static const struct {
	enum nic_counter counter;
	const char *files[2];
} spellings[] = {
	{ NIC_ecn_marks, { "np_ecn_marked_roce_packets" } },
	{ NIC_ecn_marks, { "rx_ecn_marked_pkts" } },
	{ NIC_ecn_marks, { "RxECNMrkd" } },
	{ NIC_ecn_marks, { "rx_rdma_ecn_pkts" } },
	{ NIC_cnps_sent, { "np_cnp_sent" } },
	{ NIC_cnps_sent, { "tx_cnp_pkts" } },
	{ NIC_cnps_sent, { "np_cnp_pkts" } },
	{ NIC_cnps_sent, { "cnpSent" } },
	{ NIC_cnps_sent, { "tx_rdma_cnp_pkts" } },
	{ NIC_cnps_received, { "rp_cnp_handled", "rp_cnp_ignored" } },
	{ NIC_cnps_received, { "rx_cnp_pkts" } },
	{ NIC_cnps_received, { "cnpHandled", "cnpIgnored" } },
	{ NIC_cnps_received, { "rx_rdma_cnp_pkts" } },
	{ NIC_sequence_errors, { "out_of_sequence", "packet_seq_err" } },
	{ NIC_sequence_errors, { "oos_drop_count", "seq_err_naks_rcvd" } },
	{ NIC_sequence_errors, { "resp_rx_outouf_seq", "req_rx_pkt_seq_err" } },
	{ NIC_sequence_errors, { "out_of_seq_request", "rcvd_seq_err" } },
	{ NIC_timeouts, { "local_ack_timeout_err", "roce_adp_retrans" } },
	{ NIC_timeouts, { "to_retransmits" } },
	{ NIC_timeouts, { "tcpRetransSegs" } },
	{ NIC_timeouts, { "RetransSegs" } },
	{ NIC_timeouts, { "tx_rdma_ack_timeout" } },
	{ NIC_timeouts, { "completer_retry_err" } },
	{ NIC_buffer_drops, { "out_of_buffer" } },
	{ NIC_icrc_errors, { "rx_icrc_encapsulated" } },
};

static void add_to(uint64_t *total, uint64_t value)
{
	*total = (*total == NIC_ABSENT ? 0 : *total) + value;
}

void nic_take_statistic(void *nic, const char *name, uint64_t value)
{
	static const char *const pauses[] = { "rx_prio[0-7]_pause", "rx_global_pause",
					      "rx_pfc_ena_frames_pri[0-7]",
					      "rx_priority_[0-7]_xoff.nic", "frames_rx_pripause" };

	for (size_t i = 0; i < ARRAY_SIZE(pauses); i++)
		if (!fnmatch(pauses[i], name, 0))
			add_to(&((struct nic *)nic)->totals[NIC_pauses], value);
}

static void read_port(const struct rdma_port *port, struct arena *scratch, struct nic *nic)
{
	const char *folder = arena_printf(scratch, "%s/hw_counters", port->folder);

	memset(nic->totals, 0xff, sizeof(nic->totals));
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		uint64_t *total = &nic->totals[spellings[i].counter], value;

		for (size_t file = *total == NIC_ABSENT ? 0 : 2;
		     file < 2 && spellings[i].files[file]; file++) {
			const char *text = sysfs_read(folder, spellings[i].files[file], scratch);

			/* Some files read "N/A (no PMA)". */
			if (text && !parse_count(text, &value))
				add_to(total, value);
		}
	}
	if (port->interface)
		link_statistics(port->interface, nic_take_statistic, nic);
}

void nics_read(const char *root, struct arena *arena, nics_t *nics)
{
	CLEANUP(rdma_ports_free) struct rdma_ports ports = {};

	rdma_ports_list(root, &ports);
	vec_for_each(port, &ports.list)
		read_port(port, &ports.arena,
			  vec_push(nics, { .device = arena_printf(arena, "%s/%s", port->device,
								  port->number),
					   .interface = arena_strdup(arena, port->interface) }));
}

static uint64_t hash_name(uint64_t hash, const char *name)
{
	for (; *name; name++)
		hash = fp_mix(hash, (uint8_t)*name);
	return hash;
}

static uint64_t hash_of(const nics_t *nics)
{
	uint64_t hash = 0;

	vec_for_each(nic, nics)
		hash = hash_name(hash, nic->device);
	return hash;
}

/*
 * Returns a NIC's values in a reading, or NULL. They are found by name, since a device that moves
 * into a pod vanishes from sysfs. A reading from layout 1 has no names and counts other things, so
 * it matches nothing.
 */
static const __u64 *values_in(const struct fp_nic_reading *reading, const struct nic *nic)
{
	uint64_t hash = hash_name(0, nic->device);

	if (!reading->time_ns)
		return NULL;
	for (size_t i = 0; i < FP_MAX_PORTS; i++)
		if (reading->name_hashes[i] == hash)
			return reading->values[i];
	return NULL;
}

/* Prefers the latest reading that is at least a window old, and otherwise the oldest. */
static bool is_better_baseline(uint64_t time_ns, uint64_t best_ns, uint64_t window_start_ns)
{
	if (best_ns > window_start_ns)
		return time_ns < best_ns;
	return time_ns > best_ns && time_ns <= window_start_ns;
}

static void set_recent(const struct fp_nics *kept, struct nic *nic, uint64_t now_ns,
		       uint64_t window_ns)
{
	uint64_t best_ns = UINT64_MAX;
	const __u64 *baseline = NULL;

	for (size_t i = 0; i < FP_NIC_READINGS; i++) {
		const struct fp_nic_reading *reading = &kept->readings[i];
		const __u64 *values = values_in(reading, nic);

		if (values && is_better_baseline(reading->time_ns, best_ns,
						 now_ns - MIN(now_ns, window_ns))) {
			baseline = values;
			best_ns = reading->time_ns;
		}
	}
	if (!baseline)
		return;
	nic->recent_ms = DIV_ROUND_UP(now_ns - MIN(now_ns, best_ns), FP_NS_PER_MS);
	for (enum nic_counter counter = 0; counter < NIC_COUNTER_COUNT; counter++)
		nic->recent[counter] = counter_rise(baseline[counter], nic->totals[counter]);
}

static void keep_reading(struct fp_nics *kept, const nics_t *nics, uint64_t now_ns)
{
	struct fp_nic_reading *oldest = kept->readings;

	for (struct fp_nic_reading *each = kept->readings; each < kept->readings + FP_NIC_READINGS;
	     each++) {
		if (each->time_ns && each->ports_hash == hash_of(nics) &&
		    now_ns < each->time_ns + READING_SPACING_NS)
			return;
		oldest = each->time_ns < oldest->time_ns ? each : oldest;
	}
	__atomic_store_n(&oldest->time_ns, 0, __ATOMIC_SEQ_CST);
	oldest->ports_hash = hash_of(nics);
	memset(oldest->name_hashes, 0, sizeof(oldest->name_hashes));
	for (size_t i = 0; i < MIN(nics->count, FP_MAX_PORTS); i++) {
		oldest->name_hashes[i] = hash_name(0, nics->items[i].device);
		memcpy(oldest->values[i], nics->items[i].totals, sizeof(nics->items[i].totals));
	}
	__atomic_store_n(&oldest->time_ns, now_ns, __ATOMIC_SEQ_CST);
}

void nics_collect(const struct instance *instance, uint64_t window_ns, struct arena *arena,
		  nics_t *nics)
{
	struct fp_nics *kept = instance->maps.nics;
	uint64_t now_ns = instance_now_ns(instance);

	nics_read(kept->root[0] ? kept->root : NULL, arena, nics);
	vec_for_each(nic, nics)
		set_recent(kept, nic, now_ns, window_ns);
	if (nics->count && !instance_make_writable(instance, MAP_nics))
		keep_reading(kept, nics, now_ns);
}
