# Taking times, and putting them in tables. Only tables go to stdout.

progress() {
    printf '[%3d s] %s\n' "$SECONDS" "$*" >&2
}

describe_machine() {
    printf '%s cores of %s; %s.\n' "$(nproc)" \
        "$(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo)" "$(ssh -V 2>&1 | cut -d ' ' -f 1)"
}

# sample SERIES COMMAND...: times one run, which must succeed. Its output is left in ./output.
sample() {
    local series=$1
    shift
    hyperfine --shell none --runs 1 --style none --output ./output --export-json sample.json \
        "${*@Q}" </dev/null || fail "this failed: $*" "$(<output)" || return
    jq '.results[0].mean' sample.json >>"$series.times"
}

# expect_output REGEX: so that a run which did something else is never timed as this job.
expect_output() {
    grep -qE "$1" output || fail "expected '$1' in:" "$(<output)"
}

# median SERIES, in seconds
median() {
    jq -s 'sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2' "$1.times"
}

duration() {
    awk -v s="$(median "$1")" 'BEGIN { if (s < 1) printf "%.0f ms", s * 1000; else printf "%.2f s", s }'
}

# ratio SERIES BASE
ratio() {
    awk -v a="$(median "$1")" -v b="$(median "$2")" 'BEGIN { printf a < 10 * b ? "%.2f" : "%.1f", a / b }'
}

# row CELL...
row() {
    printf '| %s ' "$@"
    printf '|\n'
}

heading() {
    row "$@"
    printf '|---%.0s' "$@"
    printf '|\n'
}

# judge SERIES BASE LIMIT: sets VERDICT to the limit, with a word if the ratio is above it.
judge() {
    VERDICT=$3
    if jq -en "$(median "$1") > $3 * $(median "$2")" >/dev/null; then
        VERDICT+=', missed'
        MISSED=$((MISSED + 1))
    fi
}

# sample_ssh SERIES PORT...: `ssh HOST true` on all of them at once.
sample_ssh() {
    local series=$1 ssh=(ssh -F none -o "UserKnownHostsFile=$HOME/.ssh/known_hosts" -i "$LAB_KEY")
    shift
    if (($# == 1)); then
        sample "$series" "${ssh[@]}" -p "$1" dev@127.0.0.1 true
    else
        printf '%s\n' "$@" >ports
        sample "$series" xargs -a ports -P 0 -I PORT "${ssh[@]}" -p PORT dev@127.0.0.1 true
    fi
}

# sample_apply SERIES RECIPE CHANGES PORT...: CHANGES is how many steps must change on each host.
sample_apply() {
    local series=$1 recipe=$2 changes=$3
    shift 3
    sample "$series" "$ENVBOOT" apply "$recipe" "${@/#/--host=dev@127.0.0.1:}"
    expect_output " $((changes * $#)) changed"
}

# sample_idle NAME HOST RECIPE: times that recipe as the series NAME, and without.yaml as NAME-base.
# sshd delays a login by up to 8 ms, by a hash of the user's name, so both runs are nosudo's on box.
# The baseline's shell finds no profile, so that the recipe's share of a login counts too.
sample_idle() {
    on box -u nosudo 'mv .config/envboot .config/aside' </dev/null
    sample "$1-base" "$ENVBOOT" apply without.yaml -H "$2"
    expect_output ' 0 changed'
    on box -u nosudo 'mv .config/aside .config/envboot' </dev/null
    sample "$1" "$ENVBOOT" apply "$3" -H "$2"
    expect_output ' 0 changed'
}
