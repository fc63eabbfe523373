# Turns conf/wornpath.conf into a part of the man page. A comment explains the keys that follow it.

function flush() {
    if (keys != "")
        printf "%s%s", keys, comment
    keys = comment = ""
}

/^\[/ { flush(); print ".SS " $0; has_begun = 1; next }
!has_begun { next }

/^#/ {
    if (keys != "")
        flush()
    comment = comment roff(substr($0, 3)) "\n"
}

/^[a-z_]+ =/ { keys = keys (keys == "" ? ".TP 4" : ".TQ") "\n\\fB" roff($0) "\\fR\n" }

END { flush() }
