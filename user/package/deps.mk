# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The packages that each goal needs, by Debian's names; included by the top-level Makefile. No object
# depends on this file, so adding a package rebuilds nothing.

BUILD_PACKAGES := gcc libc6-dev clang llvm bpftool pkg-config
BUILD_PACKAGES += libbpf-dev libxdp-dev libelf-dev zlib1g-dev libmnl-dev
BUILD_PACKAGES += libyaml-dev libyajl-dev libpcap-dev libcsv-dev libmd-dev

# The libraries behind each of the Makefile's OPTIONAL switches.
CURL_PACKAGES := libcurl4-openssl-dev
GRAPHVIZ_PACKAGES := libgraphviz-dev
IB_PACKAGES := libibmad-dev libibumad-dev
CURSES_PACKAGES := libncurses-dev
SQLITE_PACKAGES := libsqlite3-dev

TEST_PACKAGES := libcmocka-dev bsdutils curl git hostname jq openssl procps strace time util-linux
TEST_PACKAGES += ethtool iproute2 iputils-ping tcpdump tcpreplay tshark
TEST_PACKAGES += python3 python3-scapy
TEST_PACKAGES += frr lldpd nfdump nfdump-sflow
TEST_PACKAGES += prometheus prometheus-alertmanager prometheus-node-exporter victoria-metrics
TEST_PACKAGES += prometheus-snmp-exporter snmpd
TEST_PACKAGES += ibsim-utils infiniband-diags libumad2sim0 opensm
TEST_PACKAGES += clustershell munge pdsh slurm-client slurmctld slurmd
TEST_PACKAGES += chromium libxml2-utils man-db sqlite3 tmux zsh

LINT_PACKAGES := clang-format clang-tidy flake8 shellcheck
FUZZ_PACKAGES := libclang-rt-dev
BENCH_PACKAGES := fping pmacct
CROSS_PACKAGES := debian-archive-keyring dpkg-dev lld
PACKAGING_PACKAGES := $(CROSS_PACKAGES) rpm
PACKAGE_TEST_PACKAGES := cpio git iproute2 jq lintian procps rpmlint systemd tcpdump
PACKAGE_TEST_PACKAGES += curl munge pdsh slurm-client slurmctld slurmd
PACKAGE_TEST_PACKAGES += prometheus prometheus-alertmanager prometheus-node-exporter
VM_PACKAGES := qemu-system-x86 busybox-static cpio debian-archive-keyring file kmod udev xz-utils zstd
VM_PACKAGES += python3 python3-argcomplete python3-pkg-resources python3-requests
VM_PACKAGES += ethtool ibverbs-providers ibverbs-utils perftest tcpdump

# The tests start these themselves, in namespaces; as services they would join the real network.
SERVICE_PACKAGES := frr lldpd nfdump opensm prometheus prometheus-node-exporter victoria-metrics
SERVICE_PACKAGES += munge prometheus-alertmanager slurmctld slurmd
SERVICE_PACKAGES += prometheus-snmp-exporter snmpd

# Ubuntu 24.04's names, where they differ from Debian's.
UBUNTU_bpftool := linux-tools-common linux-tools-generic
UBUNTU_chromium := chromium-browser

OS_RELEASE ?= /etc/os-release
ON_UBUNTU := $(filter ubuntu,$(shell . $(OS_RELEASE) 2>/dev/null && echo $$ID $$ID_LIKE))
local_names = $(foreach package,$(1),$(or $(if $(ON_UBUNTU),$(UBUNTU_$(package))),$(package)))

# Ubuntu's bpftool is a wrapper that wants the running kernel's own build. Any build makes skeletons.
UBUNTU_TOOLS ?= /usr/lib/linux-tools
ubuntu_bpftool = $(shell ls $(UBUNTU_TOOLS)/*/bpftool 2>/dev/null | sort -V | tail -n 1)
BPFTOOL ?= $(or $(if $(ON_UBUNTU),$(ubuntu_bpftool)),bpftool)

# `make deps GOAL...` installs only the compilers and libraries if the goals need nothing else.
PACKAGE_GOALS := deb portable portable-arm64 rpm rpm-arm64
BUILD_GOALS := all demo install $(PACKAGE_GOALS)
OTHER_GOALS := $(filter-out deps clean,$(MAKECMDGOALS))
ONLY_BUILDING := $(if $(filter-out $(BUILD_GOALS),$(OTHER_GOALS)),,$(OTHER_GOALS))

packages_of_switches = $(foreach switch,$(1),$($(switch)_PACKAGES))
SWITCHED_ON := $(foreach switch,$(OPTIONAL),$(if $(filter no,$($(switch))),,$(switch)))
FOR_THIS_BUILD := $(BUILD_PACKAGES) $(call packages_of_switches,$(SWITCHED_ON))
FOR_PACKAGE_GOALS := $(if $(filter $(PACKAGE_GOALS),$(OTHER_GOALS)),$(PACKAGING_PACKAGES))
FOR_TESTS := $(BUILD_PACKAGES) $(call packages_of_switches,$(OPTIONAL)) $(TEST_PACKAGES)

apt_install = @SERVICES='$(SERVICE_PACKAGES)' user/package/apt_install.sh $(sort $(call local_names,$(1)))

# Goals run in the order given when one of them installs the tools for the others.
ifneq ($(filter deps %-deps,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

.PHONY: deps bench-deps fuzz-deps lint-deps package-deps vm-deps

deps:
	$(call apt_install,$(if $(ONLY_BUILDING),$(FOR_THIS_BUILD),$(FOR_TESTS)) $(FOR_PACKAGE_GOALS))

bench-deps:
	$(call apt_install,$(FOR_TESTS) $(BENCH_PACKAGES))

fuzz-deps:
	$(call apt_install,$(FUZZ_PACKAGES))

lint-deps:
	$(call apt_install,$(LINT_PACKAGES))

package-deps:
	$(call apt_install,$(FOR_THIS_BUILD) $(PACKAGING_PACKAGES) $(PACKAGE_TEST_PACKAGES))

vm-deps:
	$(call apt_install,$(CROSS_PACKAGES) $(VM_PACKAGES))
