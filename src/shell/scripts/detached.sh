# shellcheck shell=dash
# needs: process
# Looking at a detached process. Its directory has the files `pid`, `log` and `status`, and maybe the
# mark `stopped`. `pid` holds "PID BIRTH [USER]", or "ID PID BIRTH" where the ID ends with ":USER".
# While it runs there may be the FIFO `bell`, which gets a line at its end.
# A log that has grown too long is renamed to log.END, where END counts all output up to its end, and
# replaces the part before it. A reader then keeps its offset in log.seen, so that the writer can wait.

# eb_detached_look DIRECTORY: sets eb_detached_id, _pid, _user, _status and _state.
eb_detached_look() {
    local pid='' birth='' user=''
    eb_detached_id=${1##*/} eb_detached_status=0 eb_detached_state=running
    { read -r pid birth user <"$1/pid"; } 2>/dev/null
    case $pid in *:*) eb_detached_id=$pid pid=$birth birth=$user user=${eb_detached_id##*:} ;; esac
    eb_detached_pid=${pid:-0} eb_detached_user=$user
    [ -n "$pid" ] && [ ! -s "$1/status" ] && eb_is_alive "$pid" "$birth" && return
    eb_detached_state=lost
    { read -r eb_detached_status <"$1/status"; } 2>/dev/null && eb_detached_state=exited
    [ ! -e "$1/stopped" ] || eb_detached_succeeded || eb_detached_state=stopped
}

eb_detached_succeeded() {
    [ "$eb_detached_state:$eb_detached_status" = exited:0 ]
}

# eb_detached_wait DIRECTORY TENTHS: after a look, waits for its end for about so many tenths of a second.
eb_detached_wait() {
    local left="$(($2 * 2))" pause=0.01
    while [ "$eb_detached_state" = running ] && [ "$((left -= 1))" -ge 0 ]; do
        if eb_detached_listen "$@"; then left=0; else sleep "$pause" || sleep 1; fi 2>/dev/null
        pause=0.05
        eb_detached_look "$1"
    done
}

# Fails where there is no bell, or no `timeout`. It looks once more with the bell open, to miss no ring.
eb_detached_listen() {
    [ -p "$1/bell" ] || return
    (
        eb_detached_look "$1"
        [ "$eb_detached_state" != running ] || exec timeout "$(($2 / 10)).$(($2 % 10))" head -c 1
    ) <>"$1/bell" >/dev/null
    case $? in 0 | 124 | 143) ;; *) false ;; esac
}

# eb_detached_base DIRECTORY: sets eb_detached_base to the offset at which `log` starts.
eb_detached_base() {
    local end
    eb_detached_base=0
    for end in "$1"/log.[0-9]*; do
        end=${end##*.}
        case $end in *[!0-9]*) ;; *) [ "$end" -le "$eb_detached_base" ] || eb_detached_base=$end ;; esac
    done
}

# eb_detached_describe DIRECTORY [full]: after a look, sets eb_detached_first and _size to the offsets
# between which the output is kept, and prints "ID STATE STATUS PID FIRST SIZE full|- [USER]".
eb_detached_describe() {
    local older=0 newer=0
    eb_detached_base "$1"
    [ ! -s "$1/log.$eb_detached_base" ] || older=$(wc -c <"$1/log.$eb_detached_base")
    [ ! -s "$1/log" ] || newer=$(wc -c <"$1/log")
    eb_detached_first=$((eb_detached_base - ${older:-0})) eb_detached_size=$((eb_detached_base + ${newer:-0}))
    printf '%s\n' "$eb_detached_id $eb_detached_state ${eb_detached_status:-0} $eb_detached_pid $eb_detached_first $eb_detached_size ${2:--} $eb_detached_user"
}

# eb_detached_log DIRECTORY OFFSET LIMIT: after that, prints up to LIMIT bytes of the output, from OFFSET
# or else from the first that is kept. Fails if more is left.
eb_detached_log() {
    local from="$2" base="$eb_detached_base"
    [ "$from" -ge "$eb_detached_first" ] || from=$eb_detached_first
    [ "$from" -lt "$eb_detached_size" ] || return 0
    [ "$base" = 0 ] || echo "$from" 2>/dev/null >"$1/log.seen"
    if [ "$from" -lt "$base" ]; then
        tail -c "+$((from - eb_detached_first + 1))" -- "$1/log.$base" | head -c "$3"
        [ "$base" = "$eb_detached_size" ] || return
    else
        # The file that was opened may be a later part.
        { eb_detached_base "$1" && [ "$eb_detached_base" = "$base" ] && tail -c "+$((from - base + 1))" | head -c "$3"; } <"$1/log"
    fi
    [ "$((eb_detached_size - from))" -le "$3" ]
}
