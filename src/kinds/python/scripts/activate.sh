# shellcheck shell=dash
# needs: activation activation_state
# shellcheck disable=SC2154 # set by the scripts above

# eb_activate user|system PREFIX: makes the environment the default one; with no PREFIX, none is.
eb_activate() {
    local base="$HOME/.config/envboot/python" mode=644
    # An image's own activation scripts may set a secret.
    if eb_adopted "$2"; then mode=600 && umask 077; fi
    if [ "$1" = system ]; then
        eb_activate_system "$2"
    elif [ -z "$2" ]; then
        rm -f -- "$base.sh" "$base.fish"
    else
        eb_activate_write "$base.fish" "$mode" eb_activate_text fish "$2"
        eb_activate_write "$base.sh" "$mode" eb_activate_text sh "$2"
    fi
}

# As eb_activation, below the line that tells a later run whether the text is current.
eb_activate_text() {
    eb_activation_title "$2"
    printf '%s\n' "$eb_title"
    eb_activation "$@"
}

# eb_activate_write PATH MODE COMMAND...: a shell that starts meanwhile reads a whole file.
eb_activate_write() {
    local path="$1" mode="$2"
    shift 2
    mkdir -p -- "${path%/*}" && "$@" >"$path.new" && chmod "$mode" "$path.new" && mv -f -- "$path.new" "$path" && return
    eb_fail "cannot write $path"
}

# shellcheck disable=SC2016 # this prints shell text
eb_activate_system() {
    local shim=/etc/envboot/python-shim hook=/etc/profile.d/envboot-python.sh program
    for program in /usr/local/bin/*; do
        # shellcheck disable=SC3013 # dash, ash and bash all have -ef
        [ ! "$program" -ef "$shim" ] || { [ -n "$1" ] && [ -x "$1/bin/${program##*/}" ]; } || rm -f -- "$program"
    done
    [ -n "$1" ] || { rm -f -- "$hook" "$shim" /etc/envboot/python.sh && return; }
    eb_activate_write /etc/envboot/python.sh 644 eb_activate_text sh "$1"
    eb_activate_write "$hook" 644 echo 'if [ -r /etc/envboot/python.sh ]; then . /etc/envboot/python.sh; fi'
    eb_activate_write "$shim" 755 printf '%s\n' '#!/bin/sh' '. /etc/envboot/python.sh' 'exec "$ENVBOOT_ENV/bin/${0##*/}" "$@"'
    mkdir -p /usr/local/bin
    for program in "$1"/bin/*; do
        ! eb_shim_wanted "$program" || ln -s "$shim" "/usr/local/bin/${program##*/}" || exit
    done
    for program in /usr/local/bin/python /usr/local/bin/python3; do
        # shellcheck disable=SC3013
        [ ! -e "$program" ] || [ "$program" -ef "$shim" ] ||
            eb_warn "$program is left as it is, so services get that one" "Move it away, and apply again."
    done
}
