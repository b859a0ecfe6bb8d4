/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One end of a link, a host's or a switch's: its counters, its module and its settings. */
#pragma once

#include "user/model/light.h"
#include "user/model/schema.h"

/* X(name, its metric between "fabprobe_link_" and "_total", help). */
/* clang-format off */
#define LINK_COUNTERS(X) \
	X(corrected_bits, "fec_corrections", "Bits that FEC corrected.") \
	X(corrected_codewords, "fec_corrected_codewords", "Codewords that FEC corrected.") \
	X(nearly_lost_codewords, "fec_nearly_lost_codewords", \
	  "Codewords with 12 to 15 bad symbols, of the 15 that FEC can correct.") \
	X(lost_codewords, "fec_lost_codewords", "Codewords that FEC could not correct.") \
	X(fcs_errors, "fcs_errors", "Frames received with a bad checksum.") \
	X(symbol_errors, "symbol_errors", "Invalid symbols received.") \
	X(input_errors, "input_errors", "Frames received with any error, such as their length.") \
	X(link_downs, "downs", "Times that the PHY lost the link.") \
	X(pauses_sent, "pauses_sent", "Pause frames sent.") \
	X(pauses_received, "pauses_received", "Pause frames received.") \
	X(pause_requests, "pause_requests", "PFC requests: frames sent, or for some agents received.") \
	X(pause_indications, "pause_indications", "PFC indications: the other direction.") \
	X(pausing_us, "pausing_seconds", "Time for which the port paused its peer.") \
	X(paused_us, "paused_seconds", "Time for which the port was paused.") \
	X(storms, "pause_storms", "Pause storms that the port's own watchdog detected.") \
	X(rx_bytes, "received_bytes", "Bytes received on the wire, RDMA included.") \
	X(tx_bytes, "sent_bytes", "Bytes that a switch port sent.") \
	X(discards, "discards", "Frames that a switch port discarded instead of sending.")
/* clang-format on */

enum link_counter {
#define X(name, metric, help) LINK_##name,
	LINK_COUNTERS(X)
#undef X
	LINK_COUNTER_COUNT
};

_Static_assert(LINK_COUNTER_COUNT <= FP_LINK_COUNTERS, "fp_link_reading needs room for them all");

extern const char *const link_counter_names[LINK_COUNTER_COUNT];

#define FEC_BINS 16
#define FEC_NEARLY_LOST_BIN 12

enum end_source {
	END_HOST,
	END_SFLOW,
	END_PROMETHEUS,
};

/* What should be alike on all hosts' ports. Each is NULL where it is not known. */
#define PORT_SETTINGS(X) X(firmware) X(speed) X(fec) X(mtu) X(gid_index) X(pfc) X(trust)

enum port_setting {
#define X(name) SETTING_##name,
	PORT_SETTINGS(X)
#undef X
	SETTING_COUNT
};

struct link_end {
	const char *port; /* "node:port". A switch may go by its address, and its port by ifIndex */
	enum end_source source;
	const char *agent; /* a switch's address, or NULL */
	uint32_t ifindex;  /* of a switch's port, or 0 */
	uint64_t speed_bps;
	bool down; /* now, or at a reading within `recent_ms` */

	/* Each is TOTAL_UNKNOWN where the device has no such counter. */
	uint64_t totals[LINK_COUNTER_COUNT];
	uint64_t recent[LINK_COUNTER_COUNT];
	uint64_t recent_ms; /* the span of `recent`; 0 if there is no earlier reading */
	uint32_t intervals; /* between the readings in that span; 0 if that is not known */
	uint32_t intervals_with_errors;
	double earlier_corrections;	  /* bits a second before that span; 0 if not known */
	uint64_t fec_histogram[FEC_BINS]; /* all codewords so far, by their bad symbols */

	const char *vendor, *part, *serial;
	bool copper;
	struct fp_light light;
	uint32_t weakest_rx_nw; /* metrics give only this of a module that is in line */

	/* The ports of the same switch by which sampled flows that enter here leave it. */
	const char **feeds;
	size_t feed_count;

	const char *adapter; /* its driver and model */
	const char *settings[SETTING_COUNT];
};

typedef VEC(struct link_end) link_ends_t;

extern const struct schema link_end_schema;

/* An end of which no counter is known. */
struct link_end link_end_named(const char *port, enum end_source source);
struct link_end link_end_copy(const struct link_end *end, struct arena *arena);
void link_end_set_module(struct link_end *end, const struct fp_module *module, struct arena *arena);

/*
 * Sets the totals from the last reading, and `recent` from `baseline` on. The readings are in order
 * of time. A counter that fell, as by a wrap or a reset, has no recent count.
 */
void link_end_set_counts(struct link_end *end, const struct fp_link_reading *readings, size_t count,
			 size_t baseline);
/* The latest reading that is a window older than the last one, or else the first. */
size_t link_readings_baseline(const struct fp_link_reading *readings, size_t count,
			      uint64_t window_ns);

/* `end` may be NULL in these three. */
static inline bool end_knows(const struct link_end *end, enum link_counter counter)
{
	return end && end->recent_ms && end->recent[counter] != TOTAL_UNKNOWN;
}

/* The recent count, or 0 if it is not known. */
static inline uint64_t end_count(const struct link_end *end, enum link_counter counter)
{
	return end_knows(end, counter) ? end->recent[counter] : 0;
}

/* The same for each second. */
static inline double end_rate(const struct link_end *end, enum link_counter counter)
{
	return end_knows(end, counter) ?
		       1e3 * (double)end->recent[counter] / (double)end->recent_ms :
		       0;
}

/* Whether the counter is of errors that FEC did not mend. */
static inline bool counts_errors(enum link_counter counter)
{
	return counter >= LINK_lost_codewords && counter <= LINK_input_errors;
}
