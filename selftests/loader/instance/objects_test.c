// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Every program passes this kernel's verifier with room to spare. */
#include "loader/instance/objects.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "loader/instance/instance.h"
#include "selftests/support/test.h"

/* The verifier gives up at a million. */
#define MAX_VERIFIED 250000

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

RUN_TESTS(TEST(the_verifier_has_room_to_spare))
