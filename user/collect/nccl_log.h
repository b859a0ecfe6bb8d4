/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads an NCCL log for the hosts of a job, and for its RDMA completions that failed. */
#pragma once

#include "maps/address.h"
#include "user/lib/names.h"

/* The status of a work request whose retries ran out, as they do when the network loses it. */
#define STATUS_RETRIES_EXCEEDED 12

struct completion_error {
	const char *host;
	uint64_t status;
	uint64_t time_ms; /* 0 if the log has no times */
	/* The peer's fabric address; failing that, the address of its TCP socket; or else zero. */
	union fp_addr peer;
};

struct nccl_log {
	struct names hosts; /* every host that has written a line */
	VEC(struct completion_error) errors;
};

/* Lines may have a launcher's prefix, and lines of other programs are passed over. */
int nccl_log_read(const char *path, struct nccl_log *log);
void nccl_log_free(struct nccl_log *log);
