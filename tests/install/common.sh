# shellcheck shell=bash
# What the checks of an installed wornpath share.

step() {
    echo "== [$SECONDS s] $*"
}

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

refused() {
    if "$@"; then fail "this should not succeed: $*"; fi
}

eventually() {
    local deadline=$((SECONDS + 120))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || fail "gave up waiting for: $*"
        sleep 0.5
    done
}

# prints TEXT COMMAND...
prints() {
    local text=$1 output
    shift
    output=$("$@") && [[ $output == *"$text"* ]]
}

# write_site FOLDER : the home page links to a, a to b, and b to c.
write_site() {
    mkdir -p "$1"
    local pair
    for pair in index:a a:b b:c c:index; do
        echo "<!doctype html><title>${pair%:*}</title><a href=/${pair#*:}.html>on</a>" >"$1/${pair%:*}.html"
    done
}

# browse URL READER [REFERRER]
browse() {
    curl --silent --fail --insecure --noproxy '*' --referer "${3-}" --header 'Accept: text/html' \
        --header 'Sec-Fetch-Dest: document' --header 'Sec-Fetch-Mode: navigate' \
        --user-agent "Mozilla/5.0 (X11; Linux x86_64; rv:$2.0) Gecko/20100101 Firefox/$2.0" "$1"
}

# learns_and_suggests SITE COMMAND... : three readers go from a by b to c, which then has their votes and is
# offered on a. Under "rules" nothing is suggested without votes.
learns_and_suggests() {
    local site=$1 reader
    shift
    eventually prints "$site/c.html,c,public" "$@" export pages
    refused prints c.html "$@" suggest --set rank.method=rules "$site/a.html"
    for reader in 121 122 123; do
        browse "$site/a.html" $reader
        browse "$site/b.html" $reader "$site/a.html"
        browse "$site/c.html" $reader "$site/b.html"
    done >/dev/null
    eventually prints c.html "$@" suggest --set rank.method=rules "$site/a.html"
    eventually prints "href=\"$site/c.html\"" browse "$site/a.html" 124
}
