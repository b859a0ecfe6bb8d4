# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Tests in virtual machines; included by the top-level Makefile.

VM := $(BUILD)/vm
# Debian's by version, Debian's 6.12 for arm64, or any other as the path of a kernel image or of its build tree.
KERNELS ?= 6.1 6.12
DEBIAN_KERNELS := $(filter 6.1 6.12 arm64,$(KERNELS))
PACKET_TABLES := $(filter $(BUILD)/selftests/kern/% %/objects_test,$(TEST_SOURCES:%.c=$(BUILD)/%))
# The tables that run no BPF have nothing to learn from another kernel.
VM_TESTS ?= $(filter-out %/incast_test %/token_test %/path_health_test,$(PACKET_TABLES)) \
	$(wildcard vmtests/scenarios/*.sh)
VM_PROGRAMS := $(filter $(BUILD)/%,$(VM_TESTS))
# The arm64 guest runs the same tables, and one script of scenarios on the portable build.
ARM64_PROGRAMS := $(VM_PROGRAMS:$(BUILD)/%=$(ARM64)/%)
ARM64_TESTS ?= $(ARM64_PROGRAMS) $(filter %/drivers.sh,$(VM_TESTS))

VM_TOOLS := $(VM)/virtme-ng $(VM)/qemu $(DEBIAN_KERNELS:%=$(VM)/%)
VM_TOOLS += $(if $(filter %/switch_config.sh,$(VM_TESTS)),$(VM)/frr)
VM_BUILT := $(BUILD)/fabprobe $(TEST_BPF_OBJECTS) $(VM_PROGRAMS)
ifneq ($(filter 6.12,$(KERNELS)),)
VM_BUILT += $(VM)/dcb/veth_dcb.ko $(VM)/phy/veth_phy.ko
endif
ifneq ($(filter arm64,$(KERNELS)),)
VM_TOOLS += $(VM)/arm64-root
VM_BUILT += $(ARM64_PROGRAMS) $(VM)/arm64-root/opt/fabprobe
endif

.PHONY: vmtest

$(addprefix $(VM)/,virtme-ng qemu frr 6.1 6.12 6.12-headers arm64 arm64-root):
	@vmtests/fetch.sh $@ $(@F)

$(VM)/6.12-headers: | $(VM)/6.12
$(VM)/arm64-root: | $(VM)/arm64

$(VM)/%.ko: vmtests/%.c | $(VM)/6.12-headers
	@echo "  KMOD  $<"
	@install -D -m 644 -t $(@D) $<
	@echo 'obj-m := $(*F).o' >$(@D)/Kbuild
	@MAKEFLAGS= make -s -C $(VM)/6.12-headers/usr/src/linux-headers-*-amd64 M=$(abspath $(@D)) \
		CONFIG_DEBUG_INFO_BTF_MODULES= modules

$(ARM64)/libtest.a: $(patsubst %.c,$(ARM64)/%.o,$(LIB_SOURCES) $(SUPPORT_SOURCES))
	@rm -f $@
	@llvm-ar qcs $@ $^

$(ARM64_PROGRAMS): %: %.o $(ARM64)/libtest.a
	@$(ARM64_LINK) $^ $(ARM64_LDLIBS) -lcmocka -o $@

$(VM)/arm64-root/opt/fabprobe: $(ARM64)/fabprobe-portable.tar.gz | $(VM)/arm64-root
	@rm -rf $@
	@tar -C $(VM)/arm64-root -xzf $<

vmtest: $(VM_TOOLS)
	@$(MAKE) --no-print-directory -j$$(nproc) $(VM_BUILT)
	@$(MAKE) --no-print-directory -s install DESTDIR=$(VM)/root PREFIX=/usr/local
	@KERNELS='$(KERNELS)' ARM64_TESTS='$(ARM64_TESTS)' vmtests/run.sh $(VM_TESTS)
