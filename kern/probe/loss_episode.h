/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A path's recent loss rate, which says whether it is lossy and how long a run is an outage. */
#pragma once

#include "kern/env/env.h"

#define MIN_OUTAGE_RUN 3
#define MAX_OUTAGE_RUN 64
#define LOSSY_RUNS 3
#define EPISODE_MIN_CLEAN 1024
#define EPISODE_MAX_CLEAN 16384
#define EPISODE_UNPROVEN_CLEAN 4096
#define EPISODE_MEMORY 64

FP_INLINE bool episode_is_lossy(const struct fp_loss_episode *episode)
{
	return episode->runs >= LOSSY_RUNS;
}

/* The run of losses that the present loss rate produces less than once in 2^30 probes. */
FP_INLINE __u32 episode_outage_run(const struct fp_loss_episode *episode)
{
	__u32 bits, run;

	if (!episode->losses)
		return MIN_OUTAGE_RUN;
	bits = fp_log2(episode->probes / episode->losses);
	if (!bits)
		return MAX_OUTAGE_RUN;
	run = (30 + bits - 1) / bits;
	return run < MIN_OUTAGE_RUN ? MIN_OUTAGE_RUN : run;
}

/*
 * Clean probes that end a loss episode: 16 mean gaps, which steady loss gives once in nine million.
 */
FP_INLINE __u32 episode_clean_needed(const struct fp_loss_episode *episode)
{
	__u32 clean;

	if (!episode_is_lossy(episode) || !episode->losses)
		return EPISODE_UNPROVEN_CLEAN;
	clean = 16 * ((episode->probes - episode->clean) / episode->losses);
	if (clean < EPISODE_MIN_CLEAN)
		return EPISODE_MIN_CLEAN;
	return clean < EPISODE_MAX_CLEAN ? clean : EPISODE_MAX_CLEAN;
}

/* A run of losses has ended. An outage counts as no longer than it took to recognise. */
FP_INLINE void episode_add_run(struct fp_path_state *state, __u64 now_ns)
{
	struct fp_loss_episode *episode = &state->spell;
	bool outage = state->lost_run >= state->outage_run;
	__u32 losses = outage ? state->outage_run : state->lost_run;

	if (!episode->losses)
		episode->start_ns = now_ns;
	if (!outage && !episode_is_lossy(episode))
		episode->runs++;
	episode->losses += losses;
	episode->probes += losses;
	episode->clean = 0;
	if (episode->losses > EPISODE_MEMORY) {
		episode->losses /= 2;
		episode->probes /= 2;
	}
}

FP_GLOBAL int episode_note_return(struct fp_path_state *state, __u64 now_ns)
{
	if (!state)
		return 0;
	if (state->lost_run)
		episode_add_run(state, now_ns);
	if (state->spell.losses) {
		state->spell.probes++;
		if (++state->spell.clean >= episode_clean_needed(&state->spell))
			state->spell = (struct fp_loss_episode){};
		state->outage_run = episode_outage_run(&state->spell);
	}
	return 0;
}

/* Losses that prove to be the host's leave the episode, and end it if they were all it had. */
FP_INLINE void episode_excuse(struct fp_path_state *state, __u32 excused)
{
	if (excused < state->spell.losses) {
		state->spell.losses -= excused;
		return;
	}
	state->spell = (struct fp_loss_episode){};
	if (!state->lost_run)
		state->outage_run = MIN_OUTAGE_RUN;
}
