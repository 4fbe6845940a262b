# shellcheck shell=dash
# needs: activation_state python_listing
# What can be told of a project's environment without its tool. Every apply runs this.
#
# A tool's NAME_state.sh defines:
#   eb_NAME_state   as `eb_project_state NAME "$@"`
#   eb_NAME_inputs  calls eb_project_sum with all files but the lock that decide what is installed,
#                   whether they exist or not. It runs in eb_project_root, and its arguments are the
#                   folders of the lock's local packages.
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

# eb_project_digest NOTE: sets eb_project_inputs, and prints "input PATH" for each file that counts.
# The note has the real path of the root, which editable packages name, and then the folders of the
# lock's local packages. Those hold until the lock changes, and the digest with it.
eb_project_digest() {
    local line IFS="$eb_nl" note="$eb_notes/$1"
    set --
    [ ! -e "$note" ] || while read -r line; do set -- "$@" "$line"; done <"$note"
    eb_project_inputs=''
    for line in $(cd -P -- "$eb_project_root" && [ "$PWD" = "${1-}" ] && shift && "eb_${eb_project_tool}_inputs" "$@"); do
        case $line in *" $eb_project_script") eb_script_sum=$line ;; *) eb_project_inputs=$eb_project_inputs-${line%% *} ;; esac
    done
} 3>&1

# The activation's script comes along, to spare eb_activation_title its processes.
eb_project_sum() {
    printf 'input %s\n' "$@" >&3
    exec "$eb_cksum" -- "$eb_project_pins" "$@" "$eb_project_script" 2>/dev/null
}

# Takes the arguments of eb_project_open. Prints "KEY VALUE" lines, and among them those of
# eb_python_env that a project with nothing to do needs.
eb_project_state() {
    [ -d "$4" ] || { echo no-folder && return; }
    [ -f "$4/pyproject.toml" ] || [ -f "$4/$6" ] || { echo no-manifest && return; }
    eb_project_open "$@"
    eb_project_digest "places.$3"
    printf '%s %s\n' inputs "${eb_project_inputs:-unknown}" prefix "$2"
    [ -z "$eb_project_unlocked" ] || echo unlocked
    [ -x "$eb_project_link" ] && [ -s "$eb_project_script" ] && [ -e "$eb_notes/folders.$3" ] &&
        { { [ -x "$2/bin/python" ] && [ -x "$2/bin/python3" ]; } || [ -d "$2/conda-meta" ]; } || echo incomplete
    [ -z "$8" ] || [ ! -e "$eb_notes/listing" ] ||
        eb_python_listing | grep -Fxv -f "$eb_notes/listing" | sed -n '1s/^[a-z]* \([^ ]*\).*/extra \1/p'
    eb_python_layout "$2"
    [ ! -r "$eb_notes/receipts" ] || cat -- "$eb_notes/receipts"
    eb_python_activations
}
