# shellcheck shell=dash
# needs: python_listing
# The begin and the end of a change to a Python environment, after eb_python_open.
# shellcheck disable=SC2034,SC2154 # shared with the scripts above and below

eb_python_cannot_write() {
    eb_fail "cannot write in $1" "Look at the free space there, and at its owner."
}

# eb_python_write NOTE TEXT: a full disk leaves the note as it was.
eb_python_write() {
    printf '%s\n' "$2" >"$eb_notes/$1.new" && mv -f -- "$eb_notes/$1.new" "$eb_notes/$1" && return
    rm -f -- "$eb_notes/$1.new"
    eb_python_cannot_write "$eb_notes"
}

# eb_python_note DROP [LINE [DROP]]: drops the receipts that start with a DROP, and adds one. Each call
# replaces a file, which can take 50 ms on a disk that is still writing an install.
eb_python_note() {
    local kept=''
    [ ! -e "$eb_notes/receipts" ] || kept=$(grep -v -e "^$1" -e "^${3:-$1}" -e '^$' "$eb_notes/receipts") || [ $? = 1 ] || exit
    eb_python_write receipts "$kept${2:+${kept:+$eb_nl}$2}"
}

# eb_python_recheck TOOL: every step must ask that tool again.
eb_python_recheck() {
    eb_python_note "doubt $1" "doubt $1" "done $1 "
}

# eb_python_begin TOOL: sets eb_lost, and eb_interrupted if the tool's last run did not end. The
# file before.TOOL then still has the listing from before that run.
eb_python_begin() {
    eb_state_make "${eb_notes#"$eb_dir"/}"
    eb_lost=$(eb_python_lost) eb_interrupted=''
    case $eb_nl$eb_lost in *"${eb_nl}conda "*) eb_python_recheck conda ;; esac
    case $eb_nl$eb_lost in *"${eb_nl}dist "*) eb_python_recheck pip ;; esac
    if grep -qsx "pending $1" "$eb_notes/receipts"; then
        eb_interrupted=1
        eb_python_recheck "$1"
    else
        eb_python_write "before.$1" "$(eb_python_listing)"
        eb_python_note "pending $1" "pending $1"
    fi
}

# eb_python_end TOOL STATUS KEY [MORE]: KEY, if not empty, names what was asked for, and MORE ends its
# receipt. Ends the script with a status that is not 0.
eb_python_end() {
    eb_python_sites "$eb_prefix"
    if [ "$2" != 0 ]; then
        [ "$2" -gt 128 ] || [ -n "$eb_interrupted" ] || eb_python_was_touched "$1" || eb_python_note "pending $1"
        exit "$2"
    fi
    eb_python_write listing "$(eb_python_listing)"
    eb_python_note "pending $1" "${3:+done $1 $3${4-}}" "${3:+done $1 $3}"
}

# A tool that fails may have taken back its changes, but not all of them if the disk was full.
eb_python_was_touched() {
    local IFS="$eb_nl"
    # shellcheck disable=SC2086 # a directory a line
    [ "$(eb_python_listing)" != "$(cat "$eb_notes/before.$1")" ] ||
        [ -n "$(find "$eb_prefix/bin" "$eb_prefix/lib" $eb_sites -prune -newer "$eb_notes/before.$1" 2>/dev/null)" ]
}

# eb_all_exist DIRECTORY: whether all the files that stdin names are there. Python's caches aside.
eb_all_exist() {
    local file
    while IFS= read -r file; do
        case $file in *.pyc | \"*) continue ;; esac
        [ -e "$1/$file" ] || [ -L "$1/$file" ] || return 1
    done
}
