#!/bin/sh
# make-page.sh BINARY : prints the man page, with the commands and options of the binary's --help and the
# keys of conf/wornpath.conf.
set -eu

binary=$1
here=$(dirname "$0")

convert() {
    awk -f "$here/roff.awk" -f "$here/$1-to-man.awk"
}

# Prints the commands, or with "simulate" its experiments, each followed by those that it lists.
describe_all() {
    for name in $("$binary" "$@" --help | sed -n 's/^  \([a-z][a-z]*\)  *[A-Z].*/\1/p'); do
        "$binary" "$@" "$name" --help | convert help
        describe_all "$@" "$name"
    done
}

# password has no options of its own.
plain_help=$("$binary" password --help)
common=$(printf '%s\n' "$plain_help" | sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p' | paste -sd ' ')
export common

while IFS= read -r line; do
    case $line in
    @OPTIONS@) printf '%s\n' "$plain_help" | (common= && convert help) ;;
    @COMMANDS@) describe_all ;;
    @SETTINGS@) convert keys <conf/wornpath.conf ;;
    *) printf '%s\n' "$line" ;;
    esac
done <"$here/wornpath.1"
