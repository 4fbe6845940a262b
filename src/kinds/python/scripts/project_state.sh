# shellcheck shell=dash
# needs: python_listing
# What can be told of a project's environment without its tool. Every apply runs this.
#
# A tool's NAME_state.sh defines:
#   eb_NAME_state   as `eb_project_state NAME "$@"`
#   eb_NAME_inputs  runs `cksum` on all files that decide what is installed, of which some may not
#                   exist. The lock is at eb_project_pins, and the arguments are the folders of its
#                   local packages. It runs in a subshell in eb_project_root.
# shellcheck disable=SC2034,SC2154 # shared with the scripts above and below

# eb_project_open NAME PREFIX SLOT PROJECT ROOT MANIFEST LOCK PRUNE DIGEST: as eb_python_open, and sets
# eb_project_*. eb_project_lock is where the lock belongs. If the project has none, eb_project_unlocked
# is set, and eb_project_pins is the lock of envboot's last solve, which is kept with the notes.
eb_project_open() {
    eb_python_open "$2" "$9"
    eb_project_tool=$1 eb_project_slot=$3 eb_project=$4 eb_project_root=$5 eb_project_lock=$5/$7 eb_project_prune=$8
    eb_project_pins=$eb_project_lock eb_project_unlocked=''
    # Outside the environment, so that a user who has deleted that still has the tool.
    eb_project_link=$HOME/.local/share/envboot/links-1$2/$1
    # The script sorts after those of packages, and before that of a `cuda` step.
    eb_project_script=$2/etc/conda/activate.d/~envboot-0-$1.sh
    if [ ! -e "$eb_project_lock" ] || { [ -e "$eb_notes/lent" ] && cmp -s "$eb_project_lock" "$eb_notes/solved"; }; then
        eb_project_pins=$eb_notes/solved eb_project_unlocked=1
    fi
}

# Sets eb_project_inputs. The note `locals` has the folders that the last install found in the lock,
# which hold until the lock changes, and so the digest.
eb_project_digest() {
    local line IFS="$eb_nl" locals="$eb_notes/locals.$eb_project_slot"
    set --
    [ ! -e "$locals" ] || while read -r line; do set -- "$@" ${line:+"$line"}; done <"$locals"
    eb_project_inputs=sums
    for line in $(cd -- "$eb_project_root" && "eb_${eb_project_tool}_inputs" "$@" 2>/dev/null); do
        eb_project_inputs=$eb_project_inputs-${line%% *}
    done
}

# Takes the arguments of eb_project_open, and plan, apply or refresh. Prints "KEY VALUE" lines.
eb_project_state() {
    [ -d "$4" ] || { echo no-folder && return; }
    [ -f "$4/pyproject.toml" ] || [ -f "$4/$6" ] || { echo no-manifest && return; }
    eb_project_open "$@"
    { eb_project_digest && echo "inputs $eb_project_inputs"; } &
    [ -z "$eb_project_unlocked" ] || echo unlocked
    if [ -x "$eb_project_link" ] && [ -s "$eb_project_script" ] && [ -e "$eb_notes/folders.$3" ] &&
        { [ -x "$2/bin/python" ] || [ -d "$2/conda-meta" ]; }; then
        [ "${10}" = refresh ] || eb_project_damage "${10}"
    else
        echo incomplete
    fi
    [ -z "$8" ] || [ ! -e "$eb_notes/listing" ] ||
        eb_python_listing | grep -Fxv -f "$eb_notes/listing" | sed -n '1s/^[a-z]* \([^ ]*\).*/extra \1/p'
    wait $!
}

# Prints the folders that are newer than their list, the note `folders`. Fails if one is gone.
# GNU find reads the list itself from 4.9 on, which takes a third less time.
# shellcheck disable=SC2016,SC2094 # for that shell, which only reads the note's time
eb_project_newer() {
    find -files0-from "$1" -prune -newer "$1" 2>/dev/null || exec xargs -0 /bin/sh -c 'exec find "$@" -prune -newer "$0"' "$1" <"$1" 2>/dev/null
}

# The note `files` has a line "ENTRY<tab>FOLDER//NAME" for each file of the lock's packages. Deleting a
# file makes its folder newer, so only the files of such folders are looked for; all files, if a folder
# is gone. A first import makes a folder newer too. So an apply that misses nothing dates the list anew.
eb_project_damage() {
    local changed missing folders="$eb_notes/folders.$eb_project_slot"
    cd -- "$eb_prefix" && [ -s "$folders" ] || return 0
    if changed=$(eb_project_newer "$folders"); then
        [ -n "$changed" ] || return 0
        [ "$1" = plan ] || changed=$(touch -- "$eb_notes/looked" 2>/dev/null && eb_project_newer "$folders") || changed=''
    else
        changed=''
    fi
    missing=$(printf '%s\n' "$changed" | sed 's|$|//|' | LC_ALL=C grep -F -f - "$eb_notes/files.$eb_project_slot" | eb_project_missing)
    if [ -n "$missing" ]; then
        printf '%s\n' "$missing" | awk '!seen[$1]++ { print "damaged", $1 }'
    elif [ "$1" = apply ] && [ -n "$changed" ]; then
        touch -r "$eb_notes/looked" -- "$folders"
    fi
}

# Passes on those lines of a list of files whose file is gone. It runs in the prefix.
eb_project_missing() {
    # shellcheck disable=SC2016 # for that shell
    tr '\n' '\000' | xargs -0 sh -c 'for l; do f=${l#*[[:space:]]}; [ -e "$f" ] || [ -L "$f" ] || printf "%s\n" "$l"; done' sh
}
