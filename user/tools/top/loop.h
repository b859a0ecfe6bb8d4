/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The loop of the live screen: refresh, draw, wait for a key. */
#pragma once

#include "user/render/top/view.h"

struct top_options {
	const char *pin_root;
	uint64_t window_ns, refresh_ns;
	uint64_t count; /* refreshes before it ends, or 0 for no limit */
	struct choices choices;
};

/* Runs until the user quits. Returns the exit status of the last findings, or an error. */
int screen_run(const struct top_options *options);
