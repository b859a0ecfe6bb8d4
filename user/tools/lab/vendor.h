/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* An sFlow agent that behaves as a vendor's does out of the box. It is shown every packet. */
#pragma once
#include "user/tools/export/sflow.h"

struct vendor {
	const char *name;
	uint32_t rate;	  /* at 400G; a slower port gets as many samples a second when it is full */
	uint32_t policer; /* samples a second for the whole switch, or 0 */
	uint32_t back_off; /* above this many samples a second the agent doubles its rate; or 0 */
	uint64_t poll_ns;
	bool samples_egress; /* as well as ingress */
	bool no_output_port;
};

struct vendor_switch {
	const struct vendor *vendor;
	struct sflow_agent *agent;
	uint32_t rate;
	uint64_t second_ns, second_samples; /* the current second, and the samples taken in it */
	uint64_t polled_ns;
	VEC(struct sflow_counters) ports;
};

/* Fails, listing the vendors, if there is none of that name. */
int vendor_find(const char *name, const struct vendor **vendor);
/* The vendor's default rate, scaled to a port of this speed. */
uint32_t vendor_rate(const struct vendor *vendor, uint64_t speed_bps);
/* Counts a packet that goes from the sample's input port to its output, and perhaps samples it. */
void vendor_forward(struct vendor_switch *self, struct fp_sample *sample);
/* Sends the ports' counters if a poll is due. */
void vendor_poll(struct vendor_switch *self);
