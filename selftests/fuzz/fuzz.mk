# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# libFuzzer with ASan and UBSan. `make fuzz` runs each for 5 minutes, and `make fuzz-short` is for CI.

FUZZERS ?= $(basename $(notdir $(wildcard selftests/fuzz/*.c)))
FUZZ := $(BUILD)/fuzz
# Clang's check of pointers objects to NULL + 0, the end of an empty list. GCC's, in `make test`, does not.
FUZZ_SANITIZE = $(SANITIZE) -fno-sanitize=pointer-overflow

.PHONY: fuzzers fuzz fuzz-short

$(FUZZ)/%.o: %.c Makefile
	@mkdir -p $(@D)
	@$(CLANG) $(HOST_FLAGS) $(FUZZ_SANITIZE) -w -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

$(FUZZ)/loader/instance/objects.o: $(SKELETONS)

$(FUZZ)/lib.a: $(LIB_SOURCES:%.c=$(FUZZ)/%.o)
	@rm -f $@
	@$(AR) qcs $@ $^

$(FUZZERS:%=$(FUZZ)/selftests/fuzz/%): %: %.o $(FUZZ)/lib.a
	@$(CLANG) $(FUZZ_SANITIZE) -fsanitize=fuzzer $^ $(LDLIBS) -o $@

fuzzers:
	@$(MAKE) --no-print-directory -s -j$$(nproc) $(BUILD)/fabprobe $(TEST_TOOLS) $(FUZZERS:%=$(FUZZ)/selftests/fuzz/%)

fuzz: fuzzers
	@FABPROBE_SEED=$${FABPROBE_SEED:-$$(date +%s)} selftests/fuzz/run.sh -max_total_time=300 $(FUZZERS)

fuzz-short: fuzzers
	@selftests/fuzz/run.sh -runs=20000 $(FUZZERS)
