# shellcheck shell=dash
# needs: project_state
# Builds from source that follow torch, for uv, and for pixi, which has uv inside.
#
# uv marks what it built with uv_build.json, but neither that nor its cache knows for which torch.
# The file NAME-builds, beside the notes of all environments, says so for the tool's cache.
# The tool's script defines eb_NAME_has_built PACKAGE ENTRY: whether this install has built it.
# shellcheck disable=SC2154 # set by the scripts above

# eb_project_rebuild COMMAND...: after an install, runs the command if a build may be for another
# torch. It must build the packages of eb_project_stale again, which has a name a line.
eb_project_rebuild() {
    local torch builds="${eb_notes%/*}/$eb_project_tool-builds"
    eb_python_sites "$eb_prefix"
    torch=$(eb_python_torch)
    eb_project_stale=$(eb_project_stale_builds)
    [ -n "$torch" ] && [ -n "$eb_project_stale" ] || return 0
    # setuptools would link the objects of its last build again.
    printf '[build_ext]\nforce = 1\n' >"$eb_notes/setup.cfg" || return
    export DIST_EXTRA_CONFIG="${DIST_EXTRA_CONFIG:-$eb_notes/setup.cfg}"
    "$@" || return
    eb_project_stale_builds >/dev/null || :
}

# It also notes the new builds.
eb_project_stale_builds() {
    local site entry name IFS="$eb_nl"
    for site in $eb_sites; do
        for entry in "$site"/*/uv_build.json; do
            # A conda package that was made with uv has the mark too.
            grep -qs "$eb_project_tool" "${entry%/*}/INSTALLER" || continue
            entry=${entry%/*} && name=${entry##*/} && name=$(printf %s "${name%%-*}" | tr 'A-Z._' 'a-z--')
            if "eb_${eb_project_tool}_has_built" "$name" "${entry##*/}"; then
                eb_project_note_build "${entry##*/}"
            elif [ -n "$(find "$entry/INSTALLER" -newer "$eb_notes/before.project")" ]; then
                grep -qsxF -e "${entry##*/} $torch" "$builds" || echo "$name"
            elif [ "$torch" != "$(cat -- "$eb_notes/torch")" ]; then
                echo "$name"
            fi
        done
    done | grep -vx torch
}

eb_project_note_build() {
    { grep -sv "^${1%%-*}-" "$builds"; echo "$1 $torch"; } >"$builds.new" && mv -f -- "$builds.new" "$builds"
}
