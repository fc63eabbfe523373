# Turns a command's --help into a part of the man page. $common has the names of the options that every
# command takes; they are left out. With no $common, the options alone are printed.

# A row of a table: a name, two spaces or more, and what it means.
function row(line,    name) {
    name = line
    sub(/  .*/, "", name)
    line = substr(line, length(name) + 1)
    sub(/^ +/, "", line)
    print ".TP\n\\fB" roff(name) "\\fR\n" roff(line)
    is_new_paragraph = 1
}

BEGIN { common = ENVIRON["common"] }

/^  (-., )?--/ {
    name = $1 ~ /,$/ ? $2 : $1
    sub(/=.*/, "", name)
    if (!index(" " common " ", " " name " "))
        row(substr($0, 3))
    next
}

common == "" || /^(Usage|[A-Za-z]+ Options):$/ { next }

NR == 2 {
    sub(/^ +/, "")
    sub(/ \[OPTION[^]]*\]/, "")
    sub(/ +$/, "")
    print ".SS " roff($0)
    next
}

/^$/ { is_new_paragraph = NR > 3; next }
/^  [a-z]+  +[A-Z]/ { row(substr($0, 3)); next }
/^  / { print ".IP\n" roff(substr($0, 3)); is_new_paragraph = 1; next }

{
    print (is_new_paragraph ? ".PP\n" : "") roff($0)
    is_new_paragraph = 0
}
