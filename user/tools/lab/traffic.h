/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* RDMA WRITEs between lab hosts, each message acknowledged, at a set rate for a set time. */
#pragma once

#include "user/tools/lab/lab.h"
#include "user/tools/lab/vendor.h"

/* On a 100M port, incasts of half a second can then be seen. */
#define LAB_SFLOW_RATE 4

struct traffic_flow {
	uint32_t from; /* host ports */
	uint32_t to;
	uint32_t qp;
	double bps;
	uint64_t packets; /* these two are results */
	uint64_t bytes;
};

struct traffic_job {
	VEC(struct traffic_flow) flows;
	uint64_t duration_ns;
	uint32_t payload_len;
	bool ipv6;
	/* For a lab that has a collector. */
	uint32_t sflow_rate;	     /* 0: none */
	const struct vendor *vendor; /* whose sFlow the switches imitate, or NULL */
	const char *mirrored;	     /* a switch port, or NULL */
};

/*
 * Adds `qps` flows that share `bps`. Each name is a host, meaning its first port, or "host:port".
 */
int traffic_add(const struct lab *lab, struct traffic_job *job, const char *from, const char *to,
		uint32_t qps, double bps);
/* Returns early if a stop is requested. */
int traffic_run(struct lab *lab, struct traffic_job *job);
