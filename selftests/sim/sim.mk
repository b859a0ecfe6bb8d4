# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The fabric simulator, which judge.py runs; included by tests.mk.

SIMULATOR := $(BUILD)/selftests/sim/simulator

.PHONY: simulator bench-scenarios

$(SIMULATOR): $(patsubst %.c,$(BUILD)/%.o,$(wildcard selftests/sim/*.c)) $(BUILD)/libtest.a
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

simulator: $(SIMULATOR) $(BUILD)/fabprobe

SIZE ?= full
SEEDS ?= 20

bench-scenarios: simulator
	@selftests/sim/judge.py --size $(SIZE) --seeds $(SEEDS) --complaints 2
