# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Tests and linters; included by the top-level Makefile.

TEST_SOURCES := $(sort $(shell find selftests -name '*_test.c'))
SUPPORT_SOURCES := $(filter-out %.bpf.c,$(wildcard selftests/support/*.c))
TEST_BPF_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard selftests/support/*.bpf.c))
TEST_PROGRAMS := $(foreach tree,$(BUILD) $(BUILD)/sanitized,$(TEST_SOURCES:%.c=$(tree)/%))
TEST_TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard selftests/tools/*.c))
TEST_SCRIPTS := $(foreach folder,scenarios cli,$(wildcard selftests/$(folder)/*.sh))
# The commit whose interface and stored formats every later build keeps.
RELEASED := 65fb1af
# `make test TESTS=selftests/scenarios/demo.sh` runs one.
TESTS ?= $(TEST_SCRIPTS) $(TEST_PROGRAMS)

# Scenarios that take long by their nature, and those that must first build the release. The longest
# starts first.
LONGEST_TEST := selftests/long/transaction.sh
LONG_TESTS := $(LONGEST_TEST) $(filter-out $(LONGEST_TEST),$(wildcard selftests/long/*.sh selftests/release/*.sh))

.PHONY: test test-long released next-release soak lint format

$(BUILD)/libtest.a: $(patsubst %.c,$(BUILD)/%.o,$(LIB_SOURCES) $(SUPPORT_SOURCES))
$(BUILD)/sanitized/libtest.a: $(patsubst %.c,$(BUILD)/sanitized/%.o,$(LIB_SOURCES) $(SUPPORT_SOURCES))
$(BUILD)/libtest.a $(BUILD)/sanitized/libtest.a:
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/selftests/%_test: $(BUILD)/selftests/%_test.o $(BUILD)/libtest.a
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -lcmocka -o $@

$(BUILD)/sanitized/selftests/%_test: $(BUILD)/sanitized/selftests/%_test.o $(BUILD)/sanitized/libtest.a
	@$(CC) $(SANITIZE) $^ $(LDLIBS) -lcmocka -o $@

# The tests of the command line run this one, so they check its memory too.
$(BUILD)/sanitized/fabprobe: $(SOURCES:%.c=$(BUILD)/sanitized/%.o)
	@$(CC) $(SANITIZE) $^ $(LDLIBS) -o $@

test:
	@$(MAKE) --no-print-directory -j$$(nproc) $(BUILD)/fabprobe $(BUILD)/sanitized/fabprobe \
		$(TEST_BPF_OBJECTS) $(TEST_TOOLS) $(filter $(BUILD)/%,$(TESTS)) \
		$(if $(filter %/simulated.sh,$(TESTS)),simulator) \
		$(if $(filter %/transaction.sh,$(TESTS)),next-release) \
		$(if $(filter selftests/release/%,$(TESTS)),released)
	@selftests/run.sh $(TESTS)

# These labs are heavier, so fewer run at once.
test-long:
	@FABPROBE_JOBS=$${FABPROBE_JOBS:-$$(($$(nproc) + 1))} $(MAKE) --no-print-directory test TESTS='$(LONG_TESTS)'

$(TEST_TOOLS): %: %.o $(BUILD)/libtest.a
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -lcmocka -o $@

released:
	+@selftests/tools/released.sh $(RELEASED) $(BUILD)/released

next-release:
	+@selftests/tools/next_release.sh $(BUILD)/next

soak: $(BUILD)/fabprobe
	@rm -f $(BUILD)/soak.log
	@FABPROBE_SOAK_SECONDS=900 FABPROBE_SOAK_LOG=$(CURDIR)/$(BUILD)/soak.log FABPROBE_TEST_TIMEOUT=1200 \
		selftests/run.sh selftests/long/soak.sh
	@sed -n '1~10p; $$p' $(BUILD)/soak.log

include selftests/fuzz/fuzz.mk
include selftests/sim/sim.mk
include selftests/bench/bench.mk

C_FILES = $(shell find kern loader maps selftests user -name '*.[ch]')
SHELL_FILES = .ci/run $(shell find selftests vmtests -name '*.sh')
# How far the static analyser follows each function. Its own default, 225000, takes five to ten times as long.
TIDY_NODES ?= 20000
TIDY := xargs -P $$(nproc) -I {} clang-tidy --quiet {} -- -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_NODES)

lint: $(SKELETONS)
	@echo clang-format
	@clang-format --dry-run --Werror $(C_FILES)
	@echo shellcheck
	@shellcheck --external-sources $(SHELL_FILES)
	@echo flake8
	@flake8 $(shell find selftests vmtests -name '*.py')
	@echo style
	@selftests/tools/style.sh $(SHELL_FILES)
	@echo layers
	@$(MAKE) --no-print-directory -s -j$$(nproc) $(BUILD)/fabprobe
	@selftests/tools/layers.py $(SOURCES:%.c=$(BUILD)/%.o)
	@echo clang-tidy
	@printf '%s\n' $(filter %.bpf.c,$(C_FILES)) | $(TIDY) $(BPF_FLAGS) 2>$(BUILD)/tidy.log
	@printf '%s\n' $(filter-out %.bpf.c %.h,$(C_FILES)) | $(TIDY) $(HOST_FLAGS) $(BUILD_NAME) 2>$(BUILD)/tidy.log

format:
	@clang-format -i $(C_FILES)
