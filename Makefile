# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#
#   make            build build/fabprobe; never installs anything
#   make deps       install the packages that the build and the tests need, on Debian or Ubuntu;
#                   beside `all`, `demo` or `install`, only those of the build
#   make demo       build a lab, break it and report (root)
#   make test       every test; those that need root are skipped without it
#   make vmtest     boot stock kernels and test there; `make vm-deps` installs what that needs
#   make bench      the figures of docs/performance.md
#   make lint       clang-format, clang-tidy and shellcheck; `make format` rewrites
#   make install    honours PREFIX and DESTDIR, as does `make uninstall`
#   make deb        a Debian package in build/; `make package-deps package-test` tests it
#   make portable   a tarball that brings its own libraries, as does `make rpm`; `portable-arm64` and
#                   `rpm-arm64` cross-build them
#
# LEAN=1 leaves out every optional library.
# WERROR=1 makes warnings errors. CURL=no builds without libcurl, and so without --prometheus;
# GRAPHVIZ=no without the reader of DOT; ROUTES=no without `routes`; IB=no without libibmad and
# libibumad, and so without asking InfiniBand's subnet managers; CURSES=no without ncurses, and so
# with only the JSON of `top`; SQLITE=no without incidents and drains.

VERSION := 0.1.0
PREFIX ?= /usr/local
BUILD := build
CLANG ?= clang
PKG_CONFIG ?= pkg-config
export PATH := $(PATH):/usr/sbin:/sbin

OPTIONAL := CURL GRAPHVIZ IB CURSES SQLITE
ifneq ($(filter-out 0 no,$(LEAN)),)
$(foreach switch,$(OPTIONAL),$(eval $(switch) ?= no))
endif

CURL ?= yes
GRAPHVIZ ?= yes
ROUTES ?= yes
IB ?= yes
CURSES ?= yes
SQLITE ?= yes
LIBRARIES := libxdp libbpf libmnl yaml-0.1 yajl libpcap zlib libmd $(if $(filter no,$(CURL)),,libcurl) \
	$(if $(filter no,$(GRAPHVIZ)),,libcgraph)
LEFT_OUT := user/collect/prometheus/query_$(if $(filter no,$(CURL)),curl,none).c \
	user/fabric/import/dot_$(if $(filter no,$(GRAPHVIZ)),cgraph,none).c
LEFT_OUT += $(if $(filter no,$(ROUTES)),user/cli/routes.c user/tools/bmp/%,user/cli/routes_none.c)
LEFT_OUT += user/collect/infiniband/query_$(if $(filter no,$(IB)),mad,none).c
LIBRARIES += $(if $(filter no,$(IB)),,libibmad libibumad)
LEFT_OUT += user/render/top/terminal_$(if $(filter no,$(CURSES)),curses,none).c
LIBRARIES += $(if $(filter no,$(CURSES)),,ncursesw)
LEFT_OUT += user/lib/database_$(if $(filter no,$(SQLITE)),sqlite,none).c
LIBRARIES += $(if $(filter no,$(SQLITE)),,sqlite3)
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wstrict-prototypes \
	-Wno-unused-parameter -Wno-missing-field-initializers $(if $(WERROR),-Werror)

# For `--version`. A tree that is unpacked inside another's repository has no commit.
COMMIT := $(if $(wildcard .git),$(shell git describe --always --dirty --exclude '*' 2>/dev/null))
WITHOUT := $(strip $(foreach switch,$(OPTIONAL) ROUTES,$(if $(filter no,$($(switch))),$(switch)=no)))
BUILD_NAME := -DFABPROBE_COMMIT='"$(COMMIT)"' -DFABPROBE_SWITCHES='"$(WITHOUT)"'

# With a section for each function, `make lint` can follow what the analysis calls.
SECTIONS := -ffunction-sections -fdata-sections
CFLAGS ?= -O2 -g
# Recursively expanded, so that `make deps demo` asks pkg-config only once it is installed.
HOST_FLAGS = -std=gnu11 -D_GNU_SOURCE -DFABPROBE_VERSION='"$(VERSION)"' -I. -isystem $(BUILD) \
	$(WARNINGS) -Wmissing-prototypes -fno-strict-aliasing $(SECTIONS)
LDLIBS = $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -lcsv -lresolv -lm
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
BPF_FLAGS = -target bpf -mcpu=v3 -std=gnu11 -O2 -g -ffreestanding -fno-strict-aliasing -I. \
	-fdebug-prefix-map=$(CURDIR)=. -idirafter /usr/include/$(shell $(CC) -print-multiarch) \
	$(WARNINGS)

BPF_SOURCES := $(wildcard kern/*.bpf.c)
BPF_OBJECTS := $(BPF_SOURCES:%.c=$(BUILD)/%.o)
SKELETONS := $(BPF_SOURCES:kern/%.bpf.c=$(BUILD)/skel/%.h)
LIB_SOURCES := kern/native.c \
	$(filter-out $(LEFT_OUT) user/cli/main.c user/package/%,$(sort $(shell find loader user -name '*.c')))
SOURCES := $(LIB_SOURCES) user/cli/main.c

.PHONY: all demo clean FORCE
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/fabprobe

$(BUILD)/%.bpf.o: %.bpf.c Makefile
	@mkdir -p $(@D)
	@echo "  BPF   $<"
	@$(CLANG) $(BPF_FLAGS) -MMD -MP -c $< -o $@
	@llvm-strip -g $@

$(BUILD)/skel/%.h: $(BUILD)/kern/%.bpf.o
	@mkdir -p $(@D)
	@$(BPFTOOL) gen skeleton $< name $*_bpf > $@

$(BUILD)/%.o: %.c Makefile
	@mkdir -p $(@D)
	@echo "  CC    $<"
	@$(CC) $(HOST_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/sanitized/%.o: %.c Makefile
	@mkdir -p $(@D)
	@echo "  CC    $< (sanitizers)"
	@$(CC) $(HOST_FLAGS) $(SANITIZE) -MMD -MP -c $< -o $@

$(BUILD)/loader/instance/objects.o $(BUILD)/sanitized/loader/instance/objects.o: $(SKELETONS)

# Rewritten only when it changes, so that another commit or other switches link the command anew.
$(BUILD)/name: FORCE
	@mkdir -p $(@D)
	@echo $(BUILD_NAME) | cmp -s - $@ || echo $(BUILD_NAME) > $@

$(BUILD)/user/cli/main.o $(BUILD)/sanitized/user/cli/main.o: $(BUILD)/name
%/user/cli/main.o: HOST_FLAGS += $(BUILD_NAME)

$(BUILD)/fabprobe: $(SOURCES:%.c=$(BUILD)/%.o)
	@echo "  LINK  $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

demo: $(BUILD)/fabprobe
	@$(BUILD)/fabprobe demo --html $(BUILD)/demo.html

clean:
	rm -rf $(BUILD)

include user/package/deps.mk user/package/package.mk user/package/portable.mk
-include selftests/tests.mk vmtests/vmtests.mk
-include $(shell find $(BUILD) \( -path $(BUILD)/vm -o -path $(SYSROOT) -o -path $(BUILD)/next -o -path $(BUILD)/released \) -prune -o -type f -name '*.d' -print 2>/dev/null)
