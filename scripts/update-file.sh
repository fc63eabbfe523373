#!/bin/sh
# Writes standard input to the given file unless it already holds that, so make sees only real changes.
set -eu

text=$(cat)
mkdir -p "$(dirname "$1")"
[ -f "$1" ] && [ "$text" = "$(cat "$1")" ] || printf '%s\n' "$text" >"$1"
