# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The figures of docs/performance.md; included by tests.mk.

BENCH := $(BUILD)/selftests/bench
BENCH_PROGRAMS := $(addprefix $(BENCH)/,alarm load localise meter per_packet simulate socket_prober \
	socket_reflector)

.PHONY: bench bench-cost bench-journal bench-localise bench-programs

$(BENCH)/localise: $(BENCH)/baselines.o
$(BENCH)/load $(BENCH)/per_packet: $(BENCH)/frames.o
$(BENCH_PROGRAMS): %: %.o $(BUILD)/libtest.a
	@$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(BUILD)/libtest.a $(LDLIBS) -lcmocka -o $@

bench-programs: $(BUILD)/fabprobe $(BENCH_PROGRAMS) $(BENCH)/empty.bpf.o $(BENCH)/floor.bpf.o

bench-cost: bench-programs
	@selftests/bench/node.sh
	@selftests/bench/probing.sh
	@selftests/bench/receiving.sh

bench-localise: bench-programs
	@$(BENCH)/localise full
	@$(BENCH)/localise netbouncer
	@$(BENCH)/localise flock
	@selftests/bench/fleet.sh

bench-journal: bench-programs
	@selftests/bench/journal.sh

# One after the other, whatever -j says.
bench: bench-cost
	@$(MAKE) --no-print-directory bench-localise
	@$(MAKE) --no-print-directory bench-journal
	@$(MAKE) --no-print-directory bench-scenarios
