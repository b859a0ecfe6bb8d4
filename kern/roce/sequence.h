/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Retransmission and reordering, from the sequence numbers of a flow whose every packet is seen. */
#pragma once
#include "kern/env/env.h"

#define OP_READ_RESPONSE_FIRST 0x0d
#define OP_READ_RESPONSE_ONLY 0x10
#define OP_ATOMIC_ACK 0x12
#define OP_LAST_WITH_PSN 0x17
#define TRANSPORT_UD 3
#define TRANSPORT_CNP 4

/*
 * The sequence that the opcode's PSN belongs to, or NULL. A read response is numbered by the peer
 * that asked for it, and an acknowledgement may repeat a number.
 */
FP_INLINE struct fp_sequence *sequence_of(struct fp_flow *flow, __u8 opcode)
{
	__u8 transport = opcode >> 5, operation = opcode & 0x1f;

	if (transport == TRANSPORT_UD || transport == TRANSPORT_CNP ||
	    operation > OP_LAST_WITH_PSN ||
	    (operation > OP_READ_RESPONSE_ONLY && operation <= OP_ATOMIC_ACK))
		return NULL;
	return operation >= OP_READ_RESPONSE_FIRST && operation <= OP_READ_RESPONSE_ONLY ?
		       &flow->responses :
		       &flow->requests;
}

/* An old PSN is a retransmission if it has been seen or is too old to tell; else a reordering. */
FP_GLOBAL int sequence_follow(struct fp_flow *flow, __u32 opcode, __u32 psn)
{
	struct fp_sequence *sequence = flow ? sequence_of(flow, opcode) : NULL;
	__s64 ahead;

	if (!sequence)
		return 0;
	ahead = sequence->seen ? (__s32)((psn - sequence->highest) << 8) >> 8 : 64;
	if (ahead > 0) {
		sequence->seen = (ahead < 64 ? sequence->seen << ahead : 0) | 1;
		sequence->highest = psn;
	} else if (ahead > -64 && !(sequence->seen >> -ahead & 1)) {
		sequence->seen |= 1ULL << -ahead;
		flow->reordered++;
	} else if (opcode >> 5 != FP_TRANSPORT_MRC) {
		/* MRC sprays its packets, and says itself which it resends. */
		flow->retransmitted++;
	}
	return 0;
}
