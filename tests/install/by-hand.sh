#!/bin/bash
# by-hand.sh WORNPATH : an installed binary, started by hand in an empty folder, learns and suggests.
set -euo pipefail
# shellcheck source=tests/install/common.sh
. "$(dirname "$0")/common.sh"

folder=$(mktemp -d)
cd "$folder"
write_site site
"$1" try site --db wornpath.db --listen 127.0.0.1:0 --admin 127.0.0.1:0 >printed &
server=$!
trap 'kill $server; wait $server; rm -r "$folder"' EXIT
eventually grep ^Admin printed
learns_and_suggests "$(sed -n 's/^Proxy  *//p' printed)" "$1"
prints "</html>" "$1" report --html - || fail "there is no report"
