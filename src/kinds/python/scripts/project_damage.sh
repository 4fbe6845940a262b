# shellcheck shell=dash
# needs: project_copies project_intact
# Finds the packages of a project that have lost files, or have those of another environment. Its tool
# notices neither.
#
# The note `files.SLOT` has a line "ENTRY<tab>FOLDER//NAME" for each file of the lock's packages.
# shellcheck disable=SC2154 # set by python_listing.sh

# eb_project_damage PREFIX DIGEST ROOT SLOT plan|apply: prints the entry of each, or else "copied" for the
# latter. Only the files of newer folders are looked at; all files, if a folder is gone.
# A first import makes a folder newer too. So an apply that finds nothing dates the list anew.
eb_project_damage() {
    local changed missing folders files
    eb_python_open "$1" "$2"
    folders=$eb_notes/folders.$4 files=$eb_notes/files.$4
    [ -s "$folders" ] && cd -- "$1" 2>/dev/null || return 0
    if changed=$(eb_project_changed); then
        [ -n "$changed" ] || return 0
        [ "$5" = plan ] || changed=$(touch -- "$eb_notes/looked" 2>/dev/null && eb_project_changed) || changed=''
    else
        changed=''
    fi
    missing=$(eb_project_suspects | eb_project_missing)
    if [ -n "$missing" ]; then
        printf '%s\n' "$missing" | awk '!seen[$1]++ { print $1 }'
    elif [ -n "$(eb_project_suspects | eb_project_foreign_programs "$3")$(eb_project_doubles "$files")" ]; then
        echo copied
    elif [ "$5" = apply ] && [ -n "$changed" ]; then
        touch -r "$eb_notes/looked" -- "$folders" || :
    fi
}

# Sets eb_project_origin, the folder at which the paths of the note `folders.SLOT` start.
eb_project_find_origin() {
    eb_project_origin=${eb_sites:-$eb_prefix}
    eb_project_origin=${eb_project_origin%%"$eb_nl"*}
}

eb_project_changed() {
    eb_project_find_origin
    cd -- "$eb_project_origin" && eb_project_newer "$folders"
}

eb_project_suspects() {
    printf '%s\n' "$changed" | sed -E 's|^(\.\.?/)*||; s|$|//|' | LC_ALL=C grep -F -f - "$files"
}

# Passes on those lines of a list of files whose file is gone. It runs in the prefix.
eb_project_missing() {
    # shellcheck disable=SC2016 # for that shell
    tr '\n' '\000' | xargs -0 sh -c 'for l; do f=${l#*[[:space:]]}; [ -e "$f" ] || [ -L "$f" ] || printf "%s\n" "$l"; done' sh
}
