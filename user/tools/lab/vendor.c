// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/lab/vendor.h"

#include <string.h>

#include "loader/base/clock.h"

#define REFERENCE_BPS 400e9
#define HEADER_BYTES 128
#define FCS_LEN 4

static const struct vendor vendors[] = {
	{ .name = "sonic",
	  .rate = 400000,
	  .policer = 1000,
	  .poll_ns = 20 * FP_NS_PER_S,
	  .no_output_port = true },
	{ .name = "cumulus", .rate = 400000, .policer = 16384, .poll_ns = 20 * FP_NS_PER_S },
	{ .name = "eos", .rate = 1048576, .poll_ns = 2 * FP_NS_PER_S },
	{ .name = "nxos", .rate = 4096, .poll_ns = 20 * FP_NS_PER_S, .samples_egress = true },
	{ .name = "junos", .rate = 2000, .back_off = 300, .poll_ns = 20 * FP_NS_PER_S },
};

int vendor_find(const char *name, const struct vendor **vendor)
{
	for (*vendor = vendors; *vendor < vendors + ARRAY_SIZE(vendors); ++*vendor)
		if (!strcasecmp((*vendor)->name, name))
			return 0;
	return fail_input("--vendor is \"%s\"; choose from sonic, cumulus, eos, nxos and junos",
			  name);
}

uint32_t vendor_rate(const struct vendor *vendor, uint64_t speed_bps)
{
	return MAX((uint32_t)((double)speed_bps * vendor->rate / REFERENCE_BPS), 1);
}

static void take_sample(struct vendor_switch *self, struct fp_sample *sample)
{
	const struct vendor *vendor = self->vendor;
	uint64_t now_ns = monotonic_ns();

	if (random() % self->rate)
		return;
	if (now_ns >= self->second_ns + FP_NS_PER_S) {
		self->second_ns = now_ns;
		self->second_samples = 0;
	}
	self->second_samples++;
	if (vendor->policer && self->second_samples > vendor->policer)
		return;
	sample->rate = self->rate;
	sflow_add(self->agent, sample);
	if (vendor->back_off && self->second_samples > vendor->back_off) {
		self->rate *= 2;
		self->second_ns = 0;
	}
}

void vendor_forward(struct vendor_switch *self, struct fp_sample *sample)
{
	vec_for_each(port, &self->ports) {
		if (port->ifindex == sample->point.input)
			port->in_octets += sample->frame_len + FCS_LEN;
		if (port->ifindex == sample->point.output)
			port->out_octets += sample->frame_len + FCS_LEN;
	}
	sample->captured = MIN(sample->captured, HEADER_BYTES);
	sample->point.leaving = true;
	if (self->vendor->samples_egress)
		take_sample(self, sample);
	sample->point.leaving = false;
	if (self->vendor->no_output_port)
		sample->point.output = 0;
	take_sample(self, sample);
}

void vendor_poll(struct vendor_switch *self)
{
	if (self->polled_ns && monotonic_ns() < self->polled_ns + self->vendor->poll_ns)
		return;
	self->polled_ns = monotonic_ns();
	vec_for_each(port, &self->ports) {
		port->sequence++;
		sflow_add_counters(self->agent, port);
	}
}
