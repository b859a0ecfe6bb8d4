# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#
#   make            build build/fabprobe; never installs anything
#   make deps       install the Debian packages that the build and the tests need
#   make demo       build a lab, break it and report (root)
#   make test       every test; those that need root are skipped without it
#   make vmtest     boot stock kernels and test there; `make vm-deps` installs what that needs
#   make bench      the figures of docs/performance.md
#   make lint       clang-format, clang-tidy and shellcheck; `make format` rewrites
#   make install    honours PREFIX and DESTDIR, as does `make uninstall`
#   make deb        a Debian package in build/; `make package-deps package-test` tests it
#
# LEAN=1 leaves out every optional library.
# WERROR=1 makes warnings errors. CURL=no builds without libcurl, and so without --prometheus;
# GRAPHVIZ=no without the reader of DOT; ROUTES=no without `routes`; IB=no without libibmad and
# libibumad, and so without asking InfiniBand's subnet managers; CURSES=no without ncurses, and so
# with only the JSON of `top`.

VERSION := 0.1.0
PREFIX ?= /usr/local
BUILD := build
CLANG ?= clang
BPFTOOL ?= bpftool
PKG_CONFIG ?= pkg-config
export PATH := $(PATH):/usr/sbin:/sbin

BUILD_PACKAGES := gcc libc6-dev clang llvm bpftool pkg-config libbpf-dev libxdp-dev libelf-dev \
	zlib1g-dev libmnl-dev libyaml-dev libyajl-dev libpcap-dev libcurl4-openssl-dev libcsv-dev libgraphviz-dev
BUILD_PACKAGES += libibmad-dev libibumad-dev libncurses-dev
TEST_PACKAGES := libcmocka-dev iproute2 iputils-ping jq procps tcpdump tcpreplay tshark util-linux \
	bsdutils curl hostname libxml2-utils ethtool strace lldpd nfdump nfdump-sflow python3 python3-scapy \
	openssl time prometheus prometheus-node-exporter victoria-metrics
TEST_PACKAGES += frr ibsim-utils libumad2sim0 opensm infiniband-diags tmux chromium
TEST_PACKAGES += man-db pdsh zsh
# The tests start these themselves, in namespaces; as services they would join the real network.
SERVICE_PACKAGES := frr opensm lldpd nfdump prometheus prometheus-node-exporter victoria-metrics
LINT_PACKAGES := clang-format clang-tidy shellcheck

OPTIONAL := CURL GRAPHVIZ IB CURSES
ifneq ($(filter-out 0 no,$(LEAN)),)
$(foreach switch,$(OPTIONAL),$(eval $(switch) ?= no))
endif

CURL ?= yes
GRAPHVIZ ?= yes
ROUTES ?= yes
IB ?= yes
CURSES ?= yes
LIBRARIES := libxdp libbpf libmnl yaml-0.1 yajl libpcap zlib $(if $(filter no,$(CURL)),,libcurl) \
	$(if $(filter no,$(GRAPHVIZ)),,libcgraph)
LEFT_OUT := user/collect/prometheus/query_$(if $(filter no,$(CURL)),curl,none).c \
	user/fabric/import/dot_$(if $(filter no,$(GRAPHVIZ)),cgraph,none).c
LEFT_OUT += $(if $(filter no,$(ROUTES)),user/cli/routes.c user/tools/bmp/%,user/cli/routes_none.c)
LEFT_OUT += user/collect/infiniband/query_$(if $(filter no,$(IB)),mad,none).c
LIBRARIES += $(if $(filter no,$(IB)),,libibmad libibumad)
LEFT_OUT += user/render/top/terminal_$(if $(filter no,$(CURSES)),curses,none).c
LIBRARIES += $(if $(filter no,$(CURSES)),,ncursesw)
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wstrict-prototypes \
	-Wno-unused-parameter -Wno-missing-field-initializers $(if $(WERROR),-Werror)

# For `--version`. A tree that is unpacked inside another's repository has no commit.
COMMIT := $(if $(wildcard .git),$(shell git describe --always --dirty --exclude '*' 2>/dev/null))
WITHOUT := $(strip $(foreach switch,$(OPTIONAL) ROUTES,$(if $(filter no,$($(switch))),$(switch)=no)))
BUILD_NAME := -DFABPROBE_COMMIT='"$(COMMIT)"' -DFABPROBE_SWITCHES='"$(WITHOUT)"'

CFLAGS ?= -O2 -g
# Recursively expanded, so that `make deps demo` asks pkg-config only once it is installed.
HOST_FLAGS = -std=gnu11 -D_GNU_SOURCE -DFABPROBE_VERSION='"$(VERSION)"' -I. -isystem $(BUILD) \
	$(WARNINGS) -Wmissing-prototypes -fno-strict-aliasing
LDLIBS = $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -lcsv -lm
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
BPF_FLAGS = -target bpf -mcpu=v3 -std=gnu11 -O2 -g -ffreestanding -fno-strict-aliasing -I. \
	-fdebug-prefix-map=$(CURDIR)=. -idirafter /usr/include/$(shell $(CC) -print-multiarch) \
	$(WARNINGS)

BPF_SOURCES := $(wildcard kern/*.bpf.c)
BPF_OBJECTS := $(BPF_SOURCES:%.c=$(BUILD)/%.o)
SKELETONS := $(BPF_SOURCES:kern/%.bpf.c=$(BUILD)/skel/%.h)
LIB_SOURCES := kern/native.c $(filter-out $(LEFT_OUT) user/cli/main.c,$(sort $(shell find loader user -name '*.c')))
SOURCES := $(LIB_SOURCES) user/cli/main.c

# Goals run in the order given when one of them installs the tools for the others.
ifneq ($(filter deps %-deps,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

.PHONY: all deps lint-deps demo clean FORCE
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

define apt_install
	@missing=$$(for package in $(1); do \
		dpkg-query -W -f '$${db:Status-Status}\n' $$package 2>/dev/null | grep -qx installed || \
			echo $$package; done); \
	if [ -n "$$missing" ]; then \
		apt-get update && \
		SYSTEMD_OFFLINE=1 DEBIAN_FRONTEND=noninteractive \
			apt-get install -y --no-install-recommends $$missing || exit; \
	fi; \
	for service in $(SERVICE_PACKAGES); do \
		if echo "$$missing" | grep -qx $$service && command -v systemctl >/dev/null; then \
			systemctl disable $$service || exit; \
		fi; \
	done
endef

deps:
	$(call apt_install,$(BUILD_PACKAGES) $(TEST_PACKAGES))

lint-deps:
	$(call apt_install,$(LINT_PACKAGES))

demo: $(BUILD)/fabprobe
	@$(BUILD)/fabprobe demo --html $(BUILD)/demo.html

clean:
	rm -rf $(BUILD)

include user/package/package.mk
-include selftests/tests.mk vmtests/vmtests.mk
-include $(shell find $(BUILD) \( -path $(BUILD)/vm -o -path $(BUILD)/next \) -prune -o -name '*.d' -print 2>/dev/null)
