# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The builds that bring their own libraries: a tarball and an RPM, for this machine or for arm64.
# Included by the top-level Makefile.

ARM64 := $(BUILD)/arm64
SYSROOT := $(BUILD)/sysroot
RUNTIME := $(PACKAGE)/portable/runtime.c
PORTABLE_PREFIX := /opt/fabprobe
RPM_VERSION ?= $(DEB_VERSION)

# Debian's arm64 libraries, unpacked, and clang, which compiles for any machine.
SYSROOT_PACKAGES = $(filter lib% zlib%,$(FOR_THIS_BUILD)) libcmocka-dev libgcc-$(shell gcc -dumpversion)-dev
ARM64_CC = $(CLANG) --target=aarch64-linux-gnu --sysroot=$(SYSROOT)
arm64_flags = $(shell DEB_HOST_ARCH=arm64 DEB_BUILD_MAINT_OPTIONS=hardening=+all dpkg-buildflags --get $(1))
ARM64_CFLAGS = $(eval ARM64_CFLAGS := \
	$(filter-out -g,$(call arm64_flags,CPPFLAGS) $(call arm64_flags,CFLAGS)))$(ARM64_CFLAGS)
ARM64_LINK = $(ARM64_CC) -fuse-ld=lld $(call arm64_flags,LDFLAGS)
ARM64_LDLIBS = $(filter -l%,$(LDLIBS))

# What differs between the two machines. A target's folder says which it is for.
TARGET_LINK = $(CC) $(call debian_flags,LDFLAGS)
TARGET_LDLIBS = $(LDLIBS)
TARGET_ROOT = /
TARGET_TRIPLET = $(shell $(CC) -print-multiarch)
$(ARM64)/%: TARGET_LINK = $(ARM64_LINK)
$(ARM64)/%: TARGET_LDLIBS = $(ARM64_LDLIBS)
$(ARM64)/%: TARGET_ROOT = $(SYSROOT)
$(ARM64)/%: TARGET_TRIPLET = aarch64-linux-gnu
TARGET_MACHINE = $(firstword $(subst -, ,$(TARGET_TRIPLET)))
LOADER_x86_64 := ld-linux-x86-64.so.2
LOADER_aarch64 := ld-linux-aarch64.so.1

.PHONY: portable portable-arm64 rpm rpm-arm64

$(SYSROOT)/.packages: $(PACKAGE)/deps.mk
	@echo "  FETCH arm64 libraries"
	@$(PACKAGE)/unpack.sh --architecture arm64 $(@D) $(SYSROOT_PACKAGES)

$(ARM64)/%.o: %.c Makefile | $(SYSROOT)/.packages
	@mkdir -p $(@D)
	@echo "  CC    $< (arm64)"
	@$(ARM64_CC) $(HOST_FLAGS) $(ARM64_CFLAGS) -MMD -MP -c $< -o $@

$(ARM64)/loader/instance/objects.o: $(SKELETONS)
$(ARM64)/user/cli/main.o: $(BUILD)/name

# stage PREFIX: links the command against a glibc and libraries under PREFIX, and installs all of them
# into $@.root. An RPATH, unlike a RUNPATH, holds for the libraries' own needs and beats LD_LIBRARY_PATH.
define stage
	@echo "  PACK  $@"
	@rm -rf $@.root
	@$(TARGET_LINK) $(filter-out $(BPF_OBJECTS),$(filter %.o,$^)) $(TARGET_LDLIBS) -o $@.command -Wl,--as-needed,--disable-new-dtags \
		-Wl,-rpath,$(1)/lib/fabprobe,--dynamic-linker,$(1)/lib/fabprobe/$(LOADER_$(TARGET_MACHINE))
	+@SOURCE_DATE_EPOCH=$(EPOCH) $(MAKE) --no-print-directory -s install PROGRAM=$@.command \
		MANUAL_WRITER=$(filter %/fabprobe,$^) DESTDIR=$@.root PREFIX=$(1) SYSCONFDIR=/etc
	@$(PACKAGE)/portable/bundle.sh $(TARGET_ROOT) $(TARGET_TRIPLET) $@.root$(1)
endef

# Both are packed anew each time, since they also hold the manual and the units. A command that runs
# on this machine writes the man pages.
$(BUILD)/fabprobe-portable.tar.gz $(BUILD)/rpm: $(patsubst %.c,$(HARDENED)/%.o,$(SOURCES) $(RUNTIME)) \
	$(HARDENED)/fabprobe
$(ARM64)/fabprobe-portable.tar.gz $(ARM64)/rpm: $(patsubst %.c,$(ARM64)/%.o,$(SOURCES) $(RUNTIME)) \
	$(BUILD)/fabprobe

# The tarball holds only its own folder, so that unpacking it changes neither settings nor /opt's mode.
$(BUILD)/fabprobe-portable.tar.gz $(ARM64)/fabprobe-portable.tar.gz: $(BPF_OBJECTS) FORCE
	$(call stage,$(PORTABLE_PREFIX))
	@install -D -m 644 $@.root/etc/default/fabprobe $@.root$(PORTABLE_PREFIX)/share/fabprobe/default
	@install -m 755 -t $@.root$(PORTABLE_PREFIX)/bin $(PACKAGE)/portable/fabprobe-setup
	@tar -C $@.root --sort=name --owner=0 --group=0 --numeric-owner --mtime=@$(EPOCH) -czf $@ $(PORTABLE_PREFIX:/%=%)
	@rm -r $@.root $@.command

$(BUILD)/rpm $(ARM64)/rpm: $(BPF_OBJECTS) FORCE
	$(call stage,/usr)
	@SOURCE_DATE_EPOCH=$(EPOCH) $(PACKAGE)/rpm/build.sh $@.root $(BUILD) $(RPM_VERSION) $(TARGET_MACHINE)
	@rm -r $@.root $@.command

portable: $(BUILD)/fabprobe-portable.tar.gz
portable-arm64: $(ARM64)/fabprobe-portable.tar.gz
rpm: $(BUILD)/rpm
rpm-arm64: $(ARM64)/rpm
