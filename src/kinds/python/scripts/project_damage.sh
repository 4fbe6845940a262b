# shellcheck shell=dash
# needs: python_listing
# Finds the packages of a project that have lost files, which its tool does not notice.
#
# The note `files` has a line "ENTRY<tab>FOLDER//NAME" for each file of the lock's packages, and the
# note `folders` lists their folders, relative to the first site.
# shellcheck disable=SC2154 # set by python_listing.sh

# eb_project_damage PREFIX DIGEST SLOT plan|apply: prints the entry of each. Deleting a file makes its
# folder newer, so only the files of such folders are looked for; all files, if a folder is gone.
# A first import makes a folder newer too. So an apply that misses nothing dates the list anew.
eb_project_damage() {
    local changed missing folders
    eb_python_open "$1" "$2"
    folders=$eb_notes/folders.$3
    [ -s "$folders" ] && cd -- "$1" 2>/dev/null || return 0
    if changed=$(eb_project_newer "$folders"); then
        [ -n "$changed" ] || return 0
        [ "$4" = plan ] || changed=$(touch -- "$eb_notes/looked" 2>/dev/null && eb_project_newer "$folders") || changed=''
    else
        changed=''
    fi
    missing=$(printf '%s\n' "$changed" | sed -E 's|^(\.\.?/)*||; s|$|//|' | LC_ALL=C grep -F -f - "$eb_notes/files.$3" | eb_project_missing)
    if [ -n "$missing" ]; then
        printf '%s\n' "$missing" | awk '!seen[$1]++ { print $1 }'
    elif [ "$4" = apply ] && [ -n "$changed" ]; then
        touch -r "$eb_notes/looked" -- "$folders" || :
    fi
}

# Prints the folders that are newer than their list. Fails if one is gone. From 4.9 on, GNU find reads
# the list itself, in a third less time.
# shellcheck disable=SC2016,SC2094,SC2185 # for that shell, which only reads the note's time
eb_project_newer() {
    [ -z "$eb_sites" ] || cd -- "${eb_sites%%"$eb_nl"*}" || return
    find -files0-from "$1" -prune -newer "$1" || exec xargs -0 /bin/sh -c 'exec find "$@" -prune -newer "$0"' "$1" <"$1"
} 2>/dev/null

# Passes on those lines of a list of files whose file is gone. It runs in the prefix.
eb_project_missing() {
    # shellcheck disable=SC2016 # for that shell
    tr '\n' '\000' | xargs -0 sh -c 'for l; do f=${l#*[[:space:]]}; [ -e "$f" ] || [ -L "$f" ] || printf "%s\n" "$l"; done' sh
}
