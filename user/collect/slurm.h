/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Asks Slurm about jobs and nodes, through its own commands. */
#pragma once

#include "user/lib/names.h"

struct slurm_job {
	const char *id;
	struct names nodes;
	uint64_t start_ms;
	uint64_t end_ms; /* 0 while it runs */
};

struct slurm_jobs {
	VEC(struct slurm_job) list;
	struct arena arena;
};

/* Adds the running jobs. Returns -ENOENT, and records no error, on a machine without Slurm. */
int slurm_running_jobs(struct slurm_jobs *jobs);
/* Adds one job, from the accounting records or else from the queue. */
int slurm_find_job(const char *id, struct slurm_jobs *jobs);
void slurm_jobs_free(struct slurm_jobs *jobs);

/* Adds the nodes that are down, drained or powered down, unless fabprobe's health check did it. */
int slurm_down_nodes(struct names *nodes);
