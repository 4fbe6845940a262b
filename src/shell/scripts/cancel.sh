# shellcheck shell=dash
# shellcheck disable=SC2086 # lists of process ids are split on purpose

# Prints "PID PARENT SESSION" for each process that is not a zombie.
eb_process_table() {
    local file stat
    if eb_is_bsd; then
        ps -A -o pid= -o ppid= -o pid=
        return
    fi
    for file in /proc/[0-9]*/stat; do
        { read -r stat <"$file"; } 2>/dev/null || continue
        set -- ${stat##*) }
        [ "$1" = Z ] || echo "${stat%% *} $2 $4"
    done
}

# eb_family PID: sets `family` to the processes below PID, and then the others in its session. Each of
# the former comes after its parent: a shell that outlived its command would go on to the next.
eb_family() {
    local leader="$1" table before link
    table=$(eb_process_table)
    family=" $leader "
    for link in parent session; do
        before=
        while [ "$family" != "$before" ]; do
            before=$family
            set -- $table
            while [ $# -ge 3 ]; do
                case $link:$family in
                *" $1 "*) ;;
                *" $2 "* | session:*" $3 "*) family="$family$1 " ;;
                esac
                shift 3
            done
        done
    done
    family=${family#" $leader "}
}

# A filter ends with its input. If it ended first, the program before it would die when it prints.
eb_is_filter() {
    local name
    [ -p "/proc/$1/fd/0" ] && read -r name <"/proc/$1/comm" || return 1
    case $name in tee | cat | grep | sed | *awk | cut | tr | ts | gzip | zstd | logger) ;; *) return 1 ;; esac
} 2>/dev/null

# eb_cancel PID [SECONDS]: ends all that a supervisor started and this user may signal. Background jobs
# ignore SIGINT, so it is TERM, and KILL that much later, 5 by default. It prints "killed" if that was needed.
eb_cancel() {
    local family asked pid left rounds=0
    eb_family "$1"
    asked=$family left=
    for pid in $asked; do eb_is_filter "$pid" || left="$left $pid"; done
    [ -z "$left" ] || kill -TERM $left 2>/dev/null
    left=$asked
    while [ "$((rounds += 1))" -le "$((${2:-5} * 10))" ]; do
        left=
        eb_family "$1"
        for pid in $asked $family; do
            grep -qs '^State:.*zombie' "/proc/$pid/status" || ! kill -0 "$pid" 2>/dev/null || left="$left $pid"
        done
        [ -n "$left" ] || return 0
        sleep 0.1 2>/dev/null || sleep 1
    done
    kill -KILL $left 2>/dev/null
    echo killed
}
