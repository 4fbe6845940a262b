# shellcheck shell=dash
# What every shell of envboot has: framing, and the ways in which a script reports.
# shellcheck disable=SC2154 # eb_mark comes with the request

# eb_call INDEX COMMAND...: runs a command in a subshell and frames its output and status.
eb_call() {
    eb_index=$1
    shift
    printf '\n%s begin %s\n' "$eb_mark" "$eb_index"
    {
        eb_err=$("$@" 2>&1 >&3 3>&-)
        eb_status=$?
    } 3>&1
    printf '\n%s status %s\n%s\n%s end\n' "$eb_mark" "$eb_status" "$eb_err" "$eb_mark"
    return "$eb_status"
}

eb_tell() {
    printf '\036envboot %s %s\n' "$1" "$2" >&2
}

# eb_note TEXT: adds to the step's message.
eb_note() {
    eb_tell note "$1"
}

# eb_warn TEXT [HINT]
eb_warn() {
    [ -z "${2-}" ] || eb_tell hint "$2"
    eb_tell warning "$1"
}

# eb_unchanged: the action turned out to change nothing, so the step is ok.
eb_unchanged() {
    eb_tell unchanged ''
}

# eb_fail TEXT [HINT]: ends the script. What it printed before is shown as its output.
eb_fail() {
    [ -z "${2-}" ] || eb_tell hint "$2"
    eb_tell error "$1"
    exit 1
}

eb_has() {
    command -v "$1" >/dev/null 2>&1
}

# The BSD tools of a Mac take other flags.
eb_is_bsd() {
    [ ! -d /proc/self ]
}

# eb_enter: makes a new shell ready. Its parent may have set eb_uid, to spare a process. What root
# creates must be usable by all.
# shellcheck disable=SC2034 # the other scripts use eb_node and eb_cksum
eb_enter() {
    : "${eb_uid:=$(id -u)}"
    { read -r eb_node </proc/sys/kernel/hostname; } 2>/dev/null || eb_node=$(uname -n)
    case $eb_node in '' | *[!A-Za-z0-9._-]*) eb_node=host ;; esac
    unset CDPATH
    PATH=${PATH:-/usr/bin:/bin}
    case :$PATH: in
    *:/usr/sbin:*) ;;
    *) PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin ;;
    esac
    export PATH
    # Debian's BusyBox is built without it.
    if eb_has cksum; then eb_cksum='cksum'; else eb_cksum='sha256sum'; fi
    cd "$HOME" 2>/dev/null || cd / || return
    [ "$eb_uid" != 0 ] || umask 022
}
