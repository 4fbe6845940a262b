# What a Python environment that is already right adds to a run.

# shellcheck source=tests/lab/python.bash
source "$BENCH/../lab/python.bash"

bench_python() {
    progress 'a Python environment'
    conda_setup
    conda_host_start box
    index_start
    echo 'steps: [{file: {path: ~/motd, content: hello}}]' >without.yaml
    recipe with.yaml <<EOF
steps:
  - file: {path: ~/motd, content: hello}
  - conda: {name: train, python: 3.11, packages: [numpy]}
  - pip: {packages: [app, torch==2.5.1], index_url: $INDEX}
EOF
    "$ENVBOOT" apply -q with.yaml -H "$(host_spec box nosudo)" >&2
    for _ in {1..41}; do
        sample_ssh ssh "$(host_port box)"
        sample_idle with "$(host_spec box nosudo)" with.yaml
    done
    # shellcheck disable=SC2016 # Markdown
    heading '`ssh HOST true`' 'One `file` step' 'With a `conda` and a `pip` step'
    row "$(duration ssh)" "$(duration with-base)" "$(duration with)"
}
