#!/bin/sh
# release.sh version   prints the version, which core/version.h alone states
# release.sh time      prints the time of the sources, in Unix seconds
set -eu

case $1 in
version) sed -n 's/^#define WP_VERSION "\(.*\)"$/\1/p' core/version.h ;;
time) echo "${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || stat -c %Y CHANGELOG.md)}" ;;
esac
