# shellcheck shell=dash
# Whether a project's packages can have lost a file. Deleting one makes its folder newer.
#
# The note `folders.SLOT` lists the site and the packages' folders. The note `origin` has two lines: the
# prefix, and the folder at which those paths start.

# eb_project_intact PREFIX: succeeds if no folder is newer than its list. As a head start it knows
# only the usual place of the notes, and finds them without the processes that their name would take.
eb_project_intact() {
    local notes prefix origin folders changed
    for notes in "$HOME"/.local/state/envboot/python/1/*; do
        if ! { read -r prefix && read -r origin; } <"$notes/origin" || [ "$prefix" != "$1" ]; then continue; fi
        [ -O "$notes" ] && cd -- "$origin" || return
        for folders in "$notes"/folders.*; do
            [ -s "$folders" ] && changed=$(eb_project_newer "$folders") && [ -z "$changed" ] || return
        done
        return 0
    done
    return 1
}

# Prints the folders that are newer than their list. Fails if one is gone. From 4.9 on, GNU find reads
# the list itself, in a third less time, and also sees a folder whose date was set back.
# shellcheck disable=SC2016,SC2094,SC2185 # for that shell, which only reads the note's time
eb_project_newer() {
    find -files0-from "$1" -prune -cnewer "$1" || exec xargs -0 /bin/sh -c 'exec find "$@" -prune -newer "$0"' "$1" <"$1"
} 2>/dev/null
