# shellcheck shell=dash
# needs: switch_user write_log
# shellcheck disable=SC2154 # set by eb_spawn

# eb_supervise_claim CLAIM...: the command CLAIM writes the file `pid` in eb_directory, or prints why it
# cannot. eb_detach waits for that.
eb_supervise_claim() {
    # Caught, not ignored, so that the command does not inherit it.
    trap : HUP
    "$@" >&4 || exit 1
    # A starter that is gone must not end this shell.
    trap : PIPE
    echo started >&4 2>/dev/null
    exec 4>&- >/dev/null 2>&1
}

# eb_supervise USER log|drop SECRET...: runs eb_program, and writes the file `status`. USER is empty
# for the login user. The rest is for eb_write_log.
eb_supervise() {
    local user="$1" mark="envboot-end-$$-$eb_birth" bell="$eb_directory/bell" status
    shift
    mkfifo -- "$bell"
    status=$(
        exec 3>&1
        {
            if [ -z "$user" ]; then (eval "$eb_program"); else eb_switch_user "$user" "$eb_program"; fi 3>&-
            echo "$?" >&3
            printf %s "$mark"
        } 2>&1 | {
            exec >/dev/null
            cd -- "$eb_directory" && eb_write_log "$mark" "$@"
        }
    )
    # With no status, the shell around the program was stopped too.
    echo "${status:-143}" >"$eb_directory/status"
    [ ! -p "$bell" ] || { rm -f -- "$bell"; echo; } 1<>"$bell"
}
