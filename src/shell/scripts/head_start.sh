# shellcheck shell=dash
# The HeadStart of shell.h. These functions run in the dispatcher itself, since only a parent can wait.

# eb_head_start TEST PATH: runs that in the background. A relative path starts at home.
eb_head_start() {
    case $2 in /*) eb_head_start_path=$2 ;; *) eb_head_start_path=$HOME/$2 ;; esac
    "$1" "$eb_head_start_path" </dev/null >/dev/null 2>&1 &
    eb_head_start_pid=$!
}

# As eb_call, but runs nothing if the test was for the command's first argument, and succeeded.
eb_call_after_head_start() {
    [ "$3" != "$eb_head_start_path" ] || ! wait "$eb_head_start_pid" || set -- "$1" :
    eb_call "$@"
}
