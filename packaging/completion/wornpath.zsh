#compdef wornpath wornpathctl

local -a found
found=(${(f)"$("@DATADIR@/wornpath/candidates" "${(@)words[2,CURRENT-1]}" "$PREFIX")"})
if (( $#found )); then
    compadd -S '' -- ${(M)found:#*=}
    compadd -- ${found:#*=}
    return 0
fi
compset -P '--*='
_files
