/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* An acceptance as one web page, for a vendor or a customer to sign off. */
#pragma once

#include "user/tools/accept/verdict.h"

/* `topology` may be NULL. With `whole_fabric`, the verdicts are of all its links. */
void certificate_write(const struct acceptance *acceptance, const struct fleet *fleet,
		       const struct topology *topology, bool whole_fabric, FILE *out);
