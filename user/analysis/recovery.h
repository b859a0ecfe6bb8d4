/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Whether a fault is gone. It is not enough that no finding names it: hidden is not recovered. */
#pragma once

#include "user/analysis/proof.h"
#include "user/model/incident.h"

/* For an incident that the report no longer has a finding for. `fleet_size` counts its nodes. */
bool incident_has_recovered(const struct incident *incident, const struct proof *proof,
			    size_t fleet_size);

enum repair_verdict {
	REPAIR_FAULTY,	 /* a finding names it */
	REPAIR_UNPROBED, /* no probe crosses it, or none gets as far */
	REPAIR_UNPROVEN, /* too few probes have crossed it, or too many of them were lost */
	REPAIR_PROVEN,
};

struct repair_proof {
	enum repair_verdict verdict;
	struct link_name link; /* the link that decides the verdict, if there is one */
	struct loss_bound bound;
	const struct finding *finding; /* for REPAIR_FAULTY */
};

/*
 * Judges a drained link, or a drained node by the worst of its links. Those of its links that no
 * probe reaches are passed over.
 */
struct repair_proof repair_prove(const struct drain *drain, const struct proof *proof,
				 const findings_t *findings, double max_loss);

/* A report's window is taken to hold a fault's losses for at most this long after its repair. */
#define REPAIR_SHADOW_MS (10 * 60000ULL)

/*
 * Whether the fleet's window still holds losses from before a part was proven repaired, and none of
 * the part's paths is in trouble at its end. Such losses must not be taken for a failed repair.
 */
bool repair_is_in_window(const struct drain *drain, const struct fleet *fleet);
