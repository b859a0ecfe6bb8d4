/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A report as one web page. It has no script and fetches nothing, so it can go on a ticket. */
#pragma once

#include "user/analysis/report.h"

/* `report` is that of `fleet`; `topology` may be NULL. A `path` of "-" is stdout. */
int html_save(const struct report *report, const struct fleet *fleet,
	      const struct topology *topology, const char *path);
