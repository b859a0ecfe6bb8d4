# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Packs what `make rpm` has installed into the folder that the macro `staged` names.

# The files are finished, and may be for another architecture than this machine's tools know.
%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none
%global _binary_payload w6.gzdio
%global _buildhost fabprobe
%global use_source_date_epoch_as_buildtime 1
%global clamp_mtime_to_source_date_epoch 1

Name:           fabprobe
Version:        %{fabprobe_version}
Release:        1
Summary:        Link probing and RoCE telemetry for AI training fabrics
# The licences of the bundled libraries are in the documentation.
License:        GPL-2.0-only OR BSD-2-Clause
Group:          Applications/System
URL:            %{fabprobe_url}
Packager:       %{fabprobe_packager}
# The command uses only the libraries beside it, and no other package may.
AutoReqProv:    no

%description
Finds the link that drops one packet in a thousand, the switch that is up but
not forwarding, and incast. The kernel sends an SRv6 probe over every link
every millisecond, and samples RoCEv2 headers. There is no daemon: one command
loads eBPF programs and exits, and the others read their maps.

Nothing is attached until the service is enabled.

%prep

%build

%install
cp -a %{staged}/. %{buildroot}
cd %{staged}
find usr/lib -path usr/lib/fabprobe -prune -o -type f -printf '/%%p\n' >%{_builddir}/system-files

%check

# Nothing is enabled or started: attaching can interrupt a NIC, so the operator chooses when.
# An upgrade reloads, since a restart would detach and drop the history.
%post
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
    if systemctl --quiet is-active fabprobe.service; then
        systemctl reload fabprobe.service ||
            echo "fabprobe: the reload failed, so the earlier programs carry on" >&2
    fi
fi

# Afterwards there would be no command to detach with.
%preun
if [ "$1" = 0 ] && [ -d /run/systemd/system ]; then
    systemctl --quiet disable --now %{fabprobe_units} || :
fi

%postun
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
fi

%files -f system-files
/usr/bin/fabprobe
/usr/lib/fabprobe
/usr/share/bash-completion/completions/fabprobe
/usr/share/zsh/site-functions/_fabprobe
%doc /usr/share/man/man8/*
%doc /usr/share/doc/fabprobe
%dir /etc/fabprobe
%config(noreplace) /etc/default/fabprobe

%changelog
* %{fabprobe_date} %{fabprobe_packager} - %{fabprobe_version}-1
- Built from the source tree, whose git log lists the changes.
