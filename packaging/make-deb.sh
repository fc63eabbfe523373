#!/bin/sh
# make-deb.sh FOLDER [BINARY] : builds the Debian package in FOLDER, from a copy of the sources, so that the
# checkout stays clean. Without a binary, the package compiles its own, with Debian's flags.
set -eu
umask 022

folder=$1
version=$(packaging/release.sh version)
copy=$folder/wornpath-$version

rm -rf "$copy" "$folder"/wornpath_*
mkdir -p "$copy"
tar --create --exclude-vcs --exclude-vcs-ignores --anchored --exclude=build --exclude=node_modules \
    --exclude="$folder" -- * | tar --extract --no-same-owner --directory "$copy"
[ $# -lt 2 ] || install -D "$2" "$copy/prebuilt/wornpath"

cat >"$copy/debian/changelog" <<END
wornpath ($version) unstable; urgency=medium

  * CHANGELOG.md says what is new.

 -- $(sed -n 's/^Maintainer: //p' debian/control)  $(date --rfc-email --utc --date "@$(packaging/release.sh time)")
END

# The calling make's options and folders are not meant for the package's own make.
(cd "$copy" && env -u MAKEFLAGS -u MAKELEVEL -u BUILD -u DESTDIR dpkg-buildpackage --build=binary --no-sign)
rm -rf "$copy"
echo "Built $(echo "$folder"/wornpath_*.deb)"
