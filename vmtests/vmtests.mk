# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Tests in virtual machines; included by the top-level Makefile.

VM := $(BUILD)/vm
# Debian's by version, or any other as the path of a kernel image or of its build tree.
KERNELS ?= 6.1 6.12
DEBIAN_KERNELS := $(filter 6.1 6.12,$(KERNELS))
PACKET_TABLES := $(filter $(BUILD)/selftests/kern/% %/objects_test,$(TEST_SOURCES:%.c=$(BUILD)/%))
# The tables that run no BPF have nothing to learn from another kernel.
VM_TESTS ?= $(filter-out %/incast_test %/token_test %/path_health_test,$(PACKET_TABLES)) $(wildcard vmtests/scenarios/*.sh)

.PHONY: vmtest

$(VM)/virtme-ng $(VM)/6.1 $(VM)/6.12:
	@vmtests/fetch.sh $@ $(@F)

vmtest: $(VM)/virtme-ng $(DEBIAN_KERNELS:%=$(VM)/%)
	@$(MAKE) --no-print-directory -j$$(nproc) $(BUILD)/fabprobe $(TEST_BPF_OBJECTS) $(filter $(BUILD)/%,$(VM_TESTS))
	@$(MAKE) --no-print-directory -s install DESTDIR=$(VM)/root PREFIX=/usr/local
	@KERNELS='$(KERNELS)' vmtests/run.sh $(VM_TESTS)
