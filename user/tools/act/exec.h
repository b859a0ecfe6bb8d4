/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Hands findings to an operator's command, each once. */
#pragma once

#include "user/analysis/report.h"
#include "user/tools/act/drain_guard.h"

struct exec_options {
	const char *command; /* for the shell */
	const char *state;
	uint64_t limit; /* of commands in any hour */
	uint64_t timeout_ns;
	bool dry_run;
	uint32_t actions; /* a bit for each enum action that the command is for; 0 for all */
	struct drain_guard *guard; /* if set, it must pass each finding whose action is to drain */
};

/* Fails if a command did, after trying the others. */
int exec_findings(const struct report *report, const struct exec_options *options);
