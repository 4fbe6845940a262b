# shellcheck shell=dash
# The variables that a stock image gives only to its own terminals. They may hold API keys, so they
# are read where the image keeps them, each time. They are never stored, nor any program's argument.
# shellcheck disable=SC2016 # for that bash

# Prints NAME=VALUE lines, of which the last wins, with \001 for a line break in a value. RunPod's file
# and /etc/environment are not run, since nothing in their values is escaped.
eb_image_lines() {
    local lines
    lines=$(
        eb_image_plain_file /etc/rp_environment
        if [ -e /.dockerenv ] || [ -e /run/.containerenv ]; then tr '\000\n' '\n\001' </proc/1/environ && echo; fi
        eb_image_plain_file /etc/environment
    )
    printf '%s\n' "$lines"
    set --
    [ ! -r /etc/profile.d/dlami.sh ] || set -- /etc/profile.d/dlami.sh
    [ ! -d /venv/main ] || [ ! -r /workspace/.env ] || set -- "$@" /workspace/.env
    [ $# = 0 ] || printf '%s\n' "$lines" | eb_image_scripts "$@" | tr '\000\n' '\n\001'
} 2>/dev/null

eb_image_plain_file() {
    [ ! -s "$1" ] || { tr -d '\r' <"$1" && echo; } |
        sed -n -e 's/^export  *//' -e 's/^\([A-Za-z0-9_]*=\)"\(.*\)"$/\1\2/p' -e t -e "s/^\\([A-Za-z0-9_]*=\\)'\\(.*\\)'\$/\\1\\2/p" -e t -e '/^[A-Za-z0-9_]*=[^"]/p'
}

# eb_image_scripts FILE...: runs them with the variables on stdin, and prints the environment.
eb_image_scripts() {
    local line bash
    bash=$(command -v bash) || return 0
    while IFS= read -r line; do
        ! eb_image_is_wanted "$line" || export "${line?}"
    done
    unset BASH_ENV
    "$bash" --norc -c 'set -a; for file; do . <(/usr/bin/tr -d "\r" <"$file"); done >/dev/null; exec /usr/bin/env -0' bash "$@" </dev/null
}

# Prints "secret VALUE" for each that looks like one, for envboot to mask.
eb_image_secrets() {
    local line value
    eb_image_lines | while IFS= read -r line; do
        value=${line#*=}
        eb_image_is_wanted "$line" || continue
        case $value in
        *://*:*@*) value=${value#*://} && value=${value#*:} && value=${value%@*} ;;
        *) eb_image_is_secret_name "${line%%=*}" || continue ;;
        esac
        [ "${#value}" -lt 8 ] || printf 'secret %s\n' "$value"
    done
}

eb_image_is_secret_name() {
    case $1 in
    *PUBLIC_KEY | *_PATH | *_FILE | *_DIR) return 1 ;;
    *KEY* | *TOKEN* | *SECRET* | *PASS* | *CREDENTIAL* | *AUTH*) ;;
    *) return 1 ;;
    esac
}

# A session's own variables are left out, and so are those of shells and of an activation.
eb_image_is_wanted() {
    case ${1%%=*} in
    http_proxy | https_proxy | no_proxy) ;;
    "$1" | '' | [0-9]* | *[!A-Z0-9_]* | _ | HOME | USER | LOGNAME | SHELL | MAIL | TERM | HOSTNAME | HOST | PWD | OLDPWD | SHLVL | IFS | ENV | \
        PS[0-9] | UID | EUID | GID | PPID | BASH* | SHELLOPTS | SSH_* | VIRTUAL_ENV* | CONDA_* | ENVBOOT_*) return 1 ;;
    esac
}
