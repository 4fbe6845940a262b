# shellcheck shell=dash
# needs: project_state
# shellcheck disable=SC2154 # set by project_state.sh

eb_uv_state() {
    eb_project_state uv "$@"
}

# A new member of a workspace is usually beside an old one.
eb_uv_inputs() {
    local folder seen=''
    for folder; do
        shift
        set -- "$@" "$folder/pyproject.toml" "$folder/setup.py" "$folder/setup.cfg"
        case $folder in ../* | /*) continue ;; */*) folder=${folder%/*} ;; *) continue ;; esac
        case $seen in *":$folder:"*) ;; *) set -- "$@" "$folder"/*/pyproject.toml && seen=$seen:$folder: ;; esac
    done
    eb_project_sum pyproject.toml uv.toml setup.py setup.cfg .python-version "$eb_project/pyproject.toml" "$eb_project/.python-version" "$@"
}
