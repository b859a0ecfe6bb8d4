/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What /proc says of a process: its command, its age and the job that it belongs to. */
#pragma once

#include "user/lib/arena.h"

struct process {
	const char *command;
	const char *job; /* NULL if it is in none */
	uint64_t since_ms;
};

/* Returns false if the process has gone, or cannot be read. */
bool process_read(uint32_t pid, struct arena *arena, struct process *process);
