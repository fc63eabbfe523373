#!/bin/sh
# Prints the list that glib-compile-resources needs to compile the given files in, under /wornpath/.
# NAME=FILE gives a file another name there.
set -eu

echo '<gresources><gresource prefix="/wornpath">'
for file; do
    echo "  <file alias=\"${file%%=*}\">${file#*=}</file>"
done
echo '</gresource></gresources>'
