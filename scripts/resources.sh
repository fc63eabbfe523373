#!/bin/sh
# Prints the list that glib-compile-resources needs to compile the given files in, under /wornpath/.
set -eu

echo '<gresources><gresource prefix="/wornpath">'
printf '  <file>%s</file>\n' "$@"
echo '</gresource></gresources>'
