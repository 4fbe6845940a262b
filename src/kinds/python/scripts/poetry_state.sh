# shellcheck shell=dash
# needs: project_state

eb_poetry_state() {
    eb_project_state poetry "$@"
}

eb_poetry_inputs() {
    eb_project_sum pyproject.toml poetry.toml .python-version
}
