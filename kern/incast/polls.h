/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Judges a switch port from one counter poll to the next. Its octet counter gives the load, however
 * many samples a policer took, and the samples that did arrive give the senders' shares.
 *
 * The alternative, to scale new samples by the share that arrived in the past, would raise false
 * alarms: a policer serves the whole switch, so that share changes with the other ports' traffic.
 */
#pragma once
#include "kern/incast/egress.h"
#include "kern/incast/record.h"

/* More than this is no load, but a counter that was reset or a speed that is wrong. */
#define MAX_COUNTED_PERMILLE 1500
#define MAX_COUNTED_BYTES (1ULL << 50)
/* One sender that follows another gives up to three samples from others than the leader. */
#define MIN_OTHER_SAMPLES 6
/* Where samples show this much of the octets, the port's window has missed nothing. */
#define COMPLETE_PERMILLE 900

/* Ranks the ports that compete for sender tables. One that was full before goes first. */
FP_INLINE __u64 interval_weight(const struct fp_poll_interval *interval,
				const struct fp_byte_batch *batch, __u64 now_ns)
{
	__u64 busy_ns = fp_line_time_ns(interval->sampled_bytes, batch->speed_bps);
	__u64 permille = 1000 * busy_ns * (batch->loss_factor + !batch->loss_factor) /
			 (now_ns - interval->start_ns + FP_NS_PER_S);

	return 2 + (permille < MAX_COUNTED_PERMILLE ? permille : MAX_COUNTED_PERMILLE) +
	       (interval->was_full ? 2 * MAX_COUNTED_PERMILLE : 0);
}

/* Adds the CPU's batch to the port's open interval. `from_other` is egress_add()'s result. */
FP_GLOBAL int interval_add(struct fp_egress *egress, __u64 tag, __u32 from_other)
{
	const struct fp_config *config = fp_lookup(config, 0);
	const struct fp_cpu *cpu = fp_this_cpu();
	struct fp_poll_interval *interval;
	struct fp_incast *table;
	__u64 weight;

	if (!egress || !config || !cpu || egress->last_ns < egress->interval.start_ns)
		return 0;
	interval = &egress->interval;
	interval->sampled_bytes += cpu->credit.bytes;
	if (from_other) {
		interval->other_bytes += cpu->credit.bytes;
		interval->other_samples++;
	}
	if (!interval->other_samples)
		return 0;
	weight = interval_weight(interval, &cpu->credit, egress->last_ns);
	/* It takes a clearly busier port to take a table over, or like ones would keep swapping. */
	table = sender_table_at(config, SENDERS_OF_POLL_INTERVAL,
				sender_table_find(SENDERS_OF_POLL_INTERVAL, tag,
						  weight - weight / 5, egress->last_ns));
	if (!table)
		return 0;
	table->load_permille = weight;
	table->end_ns = egress->last_ns;
	table->window_ns = FP_AGENT_SILENCE_NS;
	table->speed_bps = cpu->credit.speed_bps;
	table->speed_assumed = cpu->credit.speed_assumed;
	table->quantum_bytes = cpu->credit.quantum_bytes;
	return senders_add(table, &cpu->sample, &cpu->credit);
}

/*
 * Puts the interval that ends with the CPU's poll into the port's open record, or into a new one.
 */
FP_GLOBAL int interval_record(struct fp_egress *egress, const struct fp_incast *table,
			      __u64 out_bytes)
{
	const struct fp_config *config = fp_lookup(config, 0);
	const struct fp_cpu *cpu = fp_this_cpu();
	__u64 length_ns, busy_ns, arrived;
	struct fp_poll_interval *interval;
	struct fp_incast *incast;

	if (!egress || !table || !config || !cpu)
		return 0;
	interval = &egress->interval;
	incast = incast_by_id(config, interval->incast_id);
	if (incast) {
		senders_copy(incast, table);
	} else {
		interval->incast_id = incast_create(egress, table);
		incast = incast_slot(config, interval->incast_id);
		if (!incast)
			return 0;
		incast->by_counters = true;
		incast->start_ns = interval->start_ns;
	}
	length_ns = cpu->sample.record.time_ns - interval->start_ns;
	busy_ns = fp_line_time_ns(out_bytes, table->speed_bps);
	arrived = 1000 * interval->sampled_bytes / (out_bytes + 1);
	incast->arrived_permille = arrived < 1000 ? arrived : 1000;
	incast->window_ns = length_ns;
	incast->busy_ns += busy_ns;
	incast->hot_ns += length_ns;
	incast->end_ns = cpu->sample.record.time_ns;
	if (!incast->id)
		incast_publish(incast, interval->incast_id, cpu->sample.record.port);
	return 0;
}

/* Whether the samples were complete, and the port's window has raised this incast already. */
FP_INLINE bool window_has_interval(const struct fp_config *config, const struct fp_egress *egress,
				   __u64 out_bytes)
{
	const struct fp_incast *incast = incast_by_id(config, egress->incast_id);

	return incast && incast->end_ns > egress->interval.start_ns &&
	       1000 * egress->interval.sampled_bytes >= COMPLETE_PERMILLE * out_bytes;
}

/* Whether a full interval is an incast, as far as can be told without its sender table. */
FP_GLOBAL int interval_is_incast(const struct fp_egress *egress, __u64 length_ns,
				 __u64 load_permille, __u64 out_bytes)
{
	const struct fp_config *config = fp_lookup(config, 0);
	const struct fp_poll_interval *interval;

	if (!egress || !config)
		return false;
	interval = &egress->interval;
	if (length_ns < FP_TRUSTED_POLL_NS && !interval->was_full)
		return false;
	if (interval->other_samples < MIN_OTHER_SAMPLES ||
	    interval->other_bytes * load_permille <
		    hot_others_permille(interval->incast_id) * interval->sampled_bytes)
		return false;
	return interval->incast_id || !window_has_interval(config, egress, out_bytes);
}

/* Judges the interval that the CPU's poll ends, in which the port sent `out_bytes`. */
FP_GLOBAL int interval_judge(struct fp_egress *egress, __u64 tag, __u64 out_bytes)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_cpu *cpu = fp_this_cpu();
	__u64 now_ns, length_ns, load = 0;
	struct fp_incast *table;
	bool full, is_incast;

	if (!egress || !config || !cpu)
		return 0;
	now_ns = cpu->sample.record.time_ns;
	length_ns = now_ns - egress->interval.start_ns;
	if (fp_egress_speed_bps(egress) && out_bytes < MAX_COUNTED_BYTES)
		load = fp_line_time_ns(out_bytes, fp_egress_speed_bps(egress)) /
		       (length_ns / 1000 + 1);
	full = load > hot_load_permille(config->incast_permille, egress->interval.incast_id) &&
	       load <= MAX_COUNTED_PERMILLE;
	is_incast = full && interval_is_incast(egress, length_ns, load, out_bytes);
	egress->interval.was_full = full;
	table = sender_table_at(config, SENDERS_OF_POLL_INTERVAL,
				sender_table_find(SENDERS_OF_POLL_INTERVAL, tag, 0, now_ns));
	if (is_incast && table && senders_are_several(table, load))
		return interval_record(egress, table, out_bytes);
	egress->interval.incast_id = 0;
	if (table)
		sender_table_release(table);
	else if (is_incast)
		cpu->counters.ports_refused++;
	return 0;
}
