# shellcheck shell=bash disable=SC2034 # _init_completion sets prev too

_wornpath() {
    local cur prev words cword
    _init_completion -n =: || return
    mapfile -t COMPREPLY < <("@DATADIR@/wornpath/candidates" "${words[@]:1:cword-1}" "$cur")
    # Bash replaces only what follows the last "=".
    [[ $cur != *=* ]] || COMPREPLY=("${COMPREPLY[@]#"${cur%=*}="}")
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
}

complete -o default -F _wornpath wornpath wornpathctl
