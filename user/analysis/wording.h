/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The words for each symptom, and for the parts that have it. */
#pragma once

#include "user/analysis/locate/cause.h"
#include "user/model/finding.h"

struct wording {
	enum finding_kind kind;
	/* These two are zero where the defaults of the kind hold. */
	const char *next_step;
	enum action action;
};

/* For a cause of one part, where its evidence may say more than its symptom does. */
struct wording wording_refined(const struct fleet *fleet, const struct cause *cause);

const char *part_text(const struct fleet *fleet, uint32_t part, struct arena *arena);
/* What is wrong, to follow the name of what it is wrong with. `down` says that it is dead. */
const char *symptom_text(const struct fleet *fleet, const struct cause *cause, const char *down,
			 struct arena *arena);

bool cause_is_flapping(const struct cause *cause);
