function __wornpath_candidates
    set -l word (commandline --current-token --cut-at-cursor)
    set -l found ("@DATADIR@/wornpath/candidates" (commandline --tokenize --current-process --cut-at-cursor)[2..] "$word")
    string join \n -- $found
    set -q found[1]
end

for program in wornpath wornpathctl
    complete -c $program -n '__wornpath_candidates >/dev/null' -f -a '(__wornpath_candidates)'
end
