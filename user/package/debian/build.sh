#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# build.sh FOLDER VERSION: packs what `make deb` has installed into FOLDER/deb/debian/fabprobe.
set -euo pipefail
umask 022

here=$(dirname "$0") folder=$1 version=$2
# dpkg-shlibdeps expects the layout of a source package.
stage=$folder/deb root=$folder/deb/debian/fabprobe
doc=$root/usr/share/doc/fabprobe
architecture=$(dpkg --print-architecture)
maintainer="${DEBFULLNAME:-The fabprobe authors} <${DEBEMAIL:-nobody@example.org}>"

strip --remove-section=.comment --remove-section=.note "$root/usr/bin/fabprobe"
gzip -9n "$root"/usr/share/man/man8/*
install -m 644 "$here/copyright" "$doc"
install -D -m 644 "$here/lintian-overrides" "$root/usr/share/lintian/overrides/fabprobe"
gzip -9n >"$doc/changelog.gz" <<END
fabprobe ($version) unstable; urgency=medium

  * Built from the source tree, whose git log lists the changes.

 -- $maintainer  $(date -uRd "@$SOURCE_DATE_EPOCH")
END

install -D -m 755 -t "$root/DEBIAN" "$here"/{postinst,prerm,postrm}
echo /etc/default/fabprobe >"$root/DEBIAN/conffiles"
(cd "$root" && find lib usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
touch "$stage/debian/control"
depends=$(cd "$stage" && dpkg-shlibdeps -O debian/fabprobe/usr/bin/fabprobe)
cat - "$here/control" >"$root/DEBIAN/control" <<END
Package: fabprobe
Version: $version
Architecture: $architecture
Maintainer: $maintainer
Installed-Size: $(du -sk --apparent-size "$root" | cut -f 1)
Depends: ${depends#*=}
END
dpkg-deb --root-owner-group --build "$root" "$folder/fabprobe_${version}_$architecture.deb"
