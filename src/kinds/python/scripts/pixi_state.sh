# shellcheck shell=dash
# needs: project_state
# shellcheck disable=SC2154 # set by project_state.sh

eb_pixi_state() {
    eb_project_state pixi "$@"
    [ -s "${eb_project_script-}" ] || return 0
    grep -qxF -e "$(eb_pixi_sourced <"$eb_project_script")" "$eb_project_script" || echo incomplete
}

# Prints a comment with a digest of the project's scripts that the activation on stdin sources.
eb_pixi_sourced() {
    printf '# sourced %s\n' "$(eval "$(sed -n '/^\. .\{0,1\}\//s/^\./cat --/p')" 2>/dev/null </dev/null | "$eb_cksum")"
}

eb_pixi_inputs() {
    local folder
    for folder; do
        shift
        set -- "$@" "$folder/pixi.toml" "$folder/recipe.yaml" "$folder/pyproject.toml" "$folder/setup.py" "$folder/setup.cfg"
    done
    eb_project_sum pixi.toml pyproject.toml .pixi/config.toml "$@"
}
