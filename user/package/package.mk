# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Installing and packaging; included by the top-level Makefile.

BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system
# Under any other prefix the user may not be root.
SYSCONFDIR ?= $(if $(filter /usr /usr/local,$(PREFIX:/=)),,$(PREFIX))/etc
ZSHDIR ?= $(DATADIR)/zsh/site-functions

PACKAGE := user/package
PROGRAM := $(BUILD)/fabprobe
# A command for another machine cannot write its own man pages here.
MANUAL_WRITER := $(PROGRAM)
UNITS := fabprobe.service fabprobe-metrics.service fabprobe-metrics.timer fabprobe-fleet.service fabprobe-fleet.timer
# Where systemd-networkd, NetworkManager and udev look for the files in $(PACKAGE)/network.
DROP_INS = $(dir $(UNITDIR))network/10-fabprobe.network $(PREFIX)/lib/NetworkManager/conf.d/90-fabprobe.conf \
	$(UNITDIR:/systemd/system=)/udev/rules.d/90-fabprobe.rules
SETTINGS := $(DESTDIR)$(SYSCONFDIR)/default/fabprobe
FILL_IN := sed 's|@BINDIR@|$(BINDIR)|; s|@SYSCONFDIR@|$(SYSCONFDIR)|g'

.PHONY: install uninstall deb package-test

install: $(PROGRAM) $(BPF_OBJECTS)
	install -D -m 755 $(PROGRAM) "$(DESTDIR)$(BINDIR)/fabprobe"
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/lib/fabprobe" $(BPF_OBJECTS)
	install -D -m 644 $(PACKAGE)/completion/fabprobe.bash "$(DESTDIR)$(DATADIR)/bash-completion/completions/fabprobe"
	install -D -m 644 -t "$(DESTDIR)$(ZSHDIR)" $(PACKAGE)/completion/_fabprobe
	umask 022 && mkdir -p "$(DESTDIR)$(DATADIR)/man/man8" "$(DESTDIR)$(SYSCONFDIR)/fabprobe" && \
		$(MANUAL_WRITER) manual "$(DESTDIR)$(DATADIR)/man/man8"
	@for file in $$(find docs -type f); do \
		install -D -m $$([ -x $$file ] && echo 755 || echo 644) $$file "$(DESTDIR)$(DATADIR)/doc/fabprobe/$${file#docs/}" || exit; \
	done
	@sed 's|](docs/|](|g' README.md | install -m 644 /dev/stdin "$(DESTDIR)$(DATADIR)/doc/fabprobe/README.md"
	@for unit in $(UNITS); do \
		$(FILL_IN) $(PACKAGE)/systemd/$$unit | install -D -m 644 /dev/stdin "$(DESTDIR)$(UNITDIR)/$$unit" || exit; \
	done
	@for file in $(DROP_INS); do \
		install -D -m 644 $(PACKAGE)/network/$${file##*/} "$(DESTDIR)$$file" || exit; \
	done
	@[ -e "$(SETTINGS)" ] || $(FILL_IN) $(PACKAGE)/systemd/default | install -D -m 644 /dev/stdin "$(SETTINGS)"

# Settings that were changed stay, and so does whatever is attached.
uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/fabprobe" $(UNITS:%="$(DESTDIR)$(UNITDIR)/%") "$(DESTDIR)$(ZSHDIR)/_fabprobe" \
		"$(DESTDIR)$(DATADIR)/bash-completion/completions/fabprobe" \
		"$(DESTDIR)$(DATADIR)/man/man8/fabprobe.8" "$(DESTDIR)$(DATADIR)/man/man8/"fabprobe-*.8
	rm -f $(DROP_INS:%="$(DESTDIR)%")
	rm -rf "$(DESTDIR)$(PREFIX)/lib/fabprobe" "$(DESTDIR)$(DATADIR)/doc/fabprobe"
	@if $(FILL_IN) $(PACKAGE)/systemd/default | cmp -s - "$(SETTINGS)"; then rm "$(SETTINGS)"; fi
	@rmdir "$(DESTDIR)$(SYSCONFDIR)/fabprobe" 2>/dev/null || true

# The package's command is built apart, with Debian's flags.
HARDENED := $(BUILD)/hardened
DEB_VERSION ?= $(VERSION)$(if $(WITHOUT),+lean)
EPOCH = $(or $(SOURCE_DATE_EPOCH),$(shell git log -1 --format=%ct 2>/dev/null || date +%s))
debian_flags = $(shell DEB_BUILD_MAINT_OPTIONS=hardening=+all dpkg-buildflags --get $(1))
# Asks dpkg once, and only if a package is being made.
DEB_CFLAGS = $(eval DEB_CFLAGS := $(filter-out -g,$(call debian_flags,CPPFLAGS) $(call debian_flags,CFLAGS)))$(DEB_CFLAGS)

$(HARDENED)/%.o: %.c Makefile
	@mkdir -p $(@D)
	@echo "  CC    $< (hardened)"
	@$(CC) $(HOST_FLAGS) $(DEB_CFLAGS) -MMD -MP -c $< -o $@

$(HARDENED)/loader/instance/objects.o: $(SKELETONS)
$(HARDENED)/user/cli/main.o: $(BUILD)/name

$(HARDENED)/fabprobe: $(SOURCES:%.c=$(HARDENED)/%.o)
	@echo "  LINK  $@"
	@$(CC) $(call debian_flags,LDFLAGS) $^ $(LDLIBS) -o $@

deb: $(HARDENED)/fabprobe
	@rm -rf $(BUILD)/deb
	@SOURCE_DATE_EPOCH=$(EPOCH) $(MAKE) --no-print-directory -s install PROGRAM=$< DESTDIR=$(BUILD)/deb/debian/fabprobe \
		PREFIX=/usr UNITDIR=/lib/systemd/system ZSHDIR=/usr/share/zsh/vendor-completions
	@SOURCE_DATE_EPOCH=$(EPOCH) $(PACKAGE)/debian/build.sh $(BUILD) $(DEB_VERSION)

PACKAGE_TESTS ?= $(wildcard selftests/package/*.sh)

package-test:
	@$(MAKE) --no-print-directory -s -j$$(nproc) $(BUILD)/fabprobe deb next-release portable rpm rpm-arm64
	@FABPROBE_DEB=$(abspath $(BUILD))/fabprobe_$(DEB_VERSION)_$$(dpkg --print-architecture).deb \
		FABPROBE_RPMS='$(foreach machine,$(shell uname -m) aarch64,$(abspath $(BUILD))/fabprobe-$(RPM_VERSION)-1.$(machine).rpm)' \
		selftests/run.sh $(PACKAGE_TESTS)

lint: SHELL_FILES += $(shell find $(PACKAGE) -name '*.sh') $(wildcard docs/examples/*.sh) \
	$(addprefix $(PACKAGE)/,completion/fabprobe.bash debian/postinst debian/prerm debian/postrm portable/fabprobe-setup)
