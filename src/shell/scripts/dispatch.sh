# shellcheck shell=dash
# The login shell's loop. A shell that reads commands from a pipe may read ahead, and would run an
# upload as commands; `read` takes one byte at a time.
# shellcheck disable=SC2154 # eb_mark comes with the request

# Undoes what start-up files can export to change how a shell, or a utility that scripts read, behaves.
# Where sh is bash, it has taken over options and functions. Those that hide no command stay, for `module`.
# shellcheck disable=SC3040,SC3044,SC3045
eb_reset_shell() {
    local name
    unset TMOUT GREP_OPTIONS QUOTING_STYLE TAR_OPTIONS 2>/dev/null
    if [ -z "${BASH_VERSION-}" ]; then
        unset SHELLOPTS BASHOPTS
        return
    fi
    set +aCefuvx +o pipefail
    shopt -u failglob nullglob dotglob nocaseglob nocasematch xpg_echo
    export -n SHELLOPTS BASHOPTS
    for name in $(compgen -A function -X 'eb_*'); do
        if enable "$name" || type -P "$name"; then unset -f "$name"; fi
    done >/dev/null 2>&1
}

# eb_log_in: as eb_enter, for the first shell. host.sh reports eb_id.
eb_log_in() {
    eb_id=$(LC_ALL=C id)
    eb_uid=${eb_id#uid=}
    eb_uid=${eb_uid%%[!0-9]*}
    eb_enter
    eb_clean_up_at_exit
}

eb_dispatch() {
    while LC_ALL=C IFS= read -r eb_line; do
        case $eb_line in
        "$eb_mark "*) eval "${eb_line#"$eb_mark "}" ;;
        *) exit 1 ;;
        esac
    done
}

# eb_serve [SIZE]: runs the request, eb_main. SIZE bytes follow it on stdin, and are consumed
# whatever becomes of it.
eb_serve() {
    if [ $# = 0 ]; then
        eb_main </dev/null
    else
        head -c "$1" | {
            eb_main
            cat >/dev/null
        }
    fi
    printf '\n%s done\n' "$eb_mark"
}

# eb_clean_up_at_exit: gives up the lock when the shell ends. A ticket that stays is harmless.
eb_clean_up_at_exit() {
    trap 'for eb_file in /tmp/.envboot-lock.$$.* /dev/shm/.envboot-lock.$$.*; do [ ! -e "$eb_file" ] || rm -f -- "$eb_file"; done' EXIT
    trap 'exit 1' HUP PIPE TERM
}
