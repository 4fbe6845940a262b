# shellcheck shell=dash
# needs: project_state
# shellcheck disable=SC2154 # set by project_state.sh

eb_poetry_state() {
    eb_project_state poetry "$@"
}

eb_poetry_inputs() {
    exec cksum -- "$eb_project_pins" pyproject.toml poetry.toml .python-version
}
