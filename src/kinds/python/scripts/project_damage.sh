# shellcheck shell=dash
# needs: project_intact python_listing
# Finds the packages of a project that have lost files, which its tool does not notice.
#
# The note `files.SLOT` has a line "ENTRY<tab>FOLDER//NAME" for each file of the lock's packages.
# shellcheck disable=SC2154 # set by python_listing.sh

# eb_project_damage PREFIX SLOT plan|apply: prints the entry of each. Only the files of newer
# folders are looked for; all files, if a folder is gone.
# A first import makes a folder newer too. So an apply that misses nothing dates the list anew.
eb_project_damage() {
    local changed missing folders
    eb_python_open "$1"
    folders=$eb_notes/folders.$2
    [ -s "$folders" ] && cd -- "$1" 2>/dev/null || return 0
    if changed=$(eb_project_changed); then
        [ -n "$changed" ] || return 0
        [ "$3" = plan ] || changed=$(touch -- "$eb_notes/looked" 2>/dev/null && eb_project_changed) || changed=''
    else
        changed=''
    fi
    missing=$(printf '%s\n' "$changed" | sed -E 's|^(\.\.?/)*||; s|$|//|' | LC_ALL=C grep -F -f - "$eb_notes/files.$2" | eb_project_missing)
    if [ -n "$missing" ]; then
        printf '%s\n' "$missing" | awk '!seen[$1]++ { print $1 }'
    elif [ "$3" = apply ] && [ -n "$changed" ]; then
        touch -r "$eb_notes/looked" -- "$folders" || :
    fi
}

eb_project_changed() {
    { [ -z "$eb_sites" ] || cd -- "${eb_sites%%"$eb_nl"*}"; } && eb_project_newer "$folders"
}

# Passes on those lines of a list of files whose file is gone. It runs in the prefix.
eb_project_missing() {
    # shellcheck disable=SC2016 # for that shell
    tr '\n' '\000' | xargs -0 sh -c 'for l; do f=${l#*[[:space:]]}; [ -e "$f" ] || [ -L "$f" ] || printf "%s\n" "$l"; done' sh
}
