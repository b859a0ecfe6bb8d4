// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Every program passes this kernel's verifier with room to spare. */
#include "loader/instance/objects.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "loader/instance/instance.h"
#include "selftests/support/test.h"

/* The verifier gives up at a million. */
#define MAX_VERIFIED 250000
#define LAST_HELPER_OF_5_15 BPF_FUNC_task_pt_regs

static void check_object(enum object_kind kind)
{
	AUTO_INSTANCE struct instance *instance = instance_new("unpinned", 1);
	CLEANUP(object_close) struct bpf_object *object = NULL;

	assert_ok(object_start(kind, kind == OBJECT_LAB_SWITCH ? NULL : instance, &object));
	for (struct bpf_program *program = NULL;
	     (program = bpf_object__next_program(object, program));) {
		struct bpf_prog_info info = {};
		uint32_t len = sizeof(info);

		assert_ok(bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &len));
		printf("# verified %s: %u instructions\n", bpf_program__name(program),
		       info.verified_insns);
		assert_in_range(info.verified_insns, 1, MAX_VERIFIED);
	}
}

static void the_verifier_has_room_to_spare(void **state)
{
	static const enum object_kind kinds[] = { OBJECT_RX_XDP, OBJECT_RX_TC, OBJECT_TX_TC,
						  OBJECT_PACER, OBJECT_LAB_SWITCH };

	require_root();
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		check_object(kinds[i]);
}

/* Helpers are numbered in the order that they were added. Counts the calls of later ones. */
static size_t calls_after_linux_5_15(enum object_kind kind)
{
	CLEANUP(object_close) struct bpf_object *object = NULL;
	size_t calls = 0, later = 0;

	require_root();
	assert_ok(object_start(kind, NULL, &object));
	/* Loading has appended the functions that each program calls. */
	for (struct bpf_program *program = NULL;
	     (program = bpf_object__next_program(object, program));) {
		const struct bpf_insn *instructions = bpf_program__insns(program);

		for (size_t i = 0; i < bpf_program__insn_cnt(program); i++) {
			const struct bpf_insn *call = &instructions[i];

			if (call->code != (BPF_JMP | BPF_CALL) || call->src_reg == BPF_PSEUDO_CALL)
				continue;
			calls++;
			later += call->src_reg == BPF_PSEUDO_KFUNC_CALL ||
				 call->imm > LAST_HELPER_OF_5_15;
		}
	}
	assert_true(calls > 0);
	return later;
}

static void the_tc_programs_need_no_helper_newer_than_linux_5_15(void **state)
{
	assert_int_equal(calls_after_linux_5_15(OBJECT_RX_TC), 0);
	assert_int_equal(calls_after_linux_5_15(OBJECT_TX_TC), 0);
	assert_int_equal(calls_after_linux_5_15(OBJECT_PACER), 0);
	assert_int_equal(calls_after_linux_5_15(OBJECT_LAB_SWITCH), 0);
	/* XDP reads fragments with helpers of 5.18, in functions that its program calls. */
	assert_true(calls_after_linux_5_15(OBJECT_RX_XDP) > 0);
}

RUN_TESTS(TEST(the_verifier_has_room_to_spare),
	  TEST(the_tc_programs_need_no_helper_newer_than_linux_5_15))
