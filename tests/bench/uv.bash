# The uv kind beside `ssh HOST 'uv sync'`. WHEEL_MEGABYTES (2000) is the size of the wheels.
# shellcheck disable=SC2016 # Markdown, and text for the host

# shellcheck source=tests/lab/editor.bash
source "$BENCH/../lab/editor.bash"
# shellcheck source=tests/lab/uv.bash
source "$BENCH/../lab/uv.bash"

# bench_uv_wheels MEGABYTES: as in a project with torch, a few libraries have most of the bytes, and
# Python's packages most of the files. 2000 MB are 100 wheels with 20,000 files in 2,000 folders.
bench_uv_wheels() {
    PYTHONPATH=$LAB_SOURCE /usr/bin/python3 -B - "$1" <<'END'
import os, pathlib, sys, wheels
index, names = pathlib.Path("served/simple"), []
for number in range(max(int(sys.argv[1]) // 20, 1)):
    name = f"part{number}"
    files = {f"{name}/sub{n % 20}/module{n}.py": f"VALUE = {n}\n" * 100 for n in range(200)}
    if number % 10 == 0:
        files[f"{name}/library.so"] = os.urandom(min(int(sys.argv[1]), 200) * 500000).hex()
    wheels.publish(index, name, "1.0", files=files)
    names.append(name)
wheels.publish(index, "everything", "1.0", names)
END
}

bench_uv_reset() {
    on box -u nosudo 'rm -rf app/.venv .cache/uv .local/state/envboot .config/envboot; sync' </dev/null
}

bench_uv_by_hand() {
    bench_uv_reset
    sample sync ssh -F none -o "UserKnownHostsFile=$HOME/.ssh/known_hosts" -i "$LAB_KEY" -p "$(host_port box)" \
        nosudo@127.0.0.1 'cd app && uv sync 2>&1'
    expect_output '\+ everything'
}

bench_uv_first() {
    bench_uv_reset
    sample first "$ENVBOOT" apply first.yaml -H "$(host_spec box nosudo)"
    expect_output ' 1 changed'
}

# bench_uv_idle TITLE PROJECT HOST RUNS: a row for a step that has nothing to do, and may start no uv.
bench_uv_idle() {
    echo "steps: [file: {path: ~/motd, content: hello}, uv: ~/$2]" >with.yaml
    "$ENVBOOT" apply -q with.yaml -H "$3" >&2
    # Imports write caches into the packages' folders, as they do in a project that is in use.
    over_ssh 'python -c "import part0.sub0.module0"'
    on box 'cd /usr/local/bin; mv uv uv.real; printf "#!/bin/sh\ntouch /tmp/started\n" >uv; chmod 755 uv' </dev/null
    rm -f idle.times idle-base.times
    for _ in $(seq "$4"); do sample_idle idle "$3" with.yaml; done
    on box 'test ! -e /tmp/started; cd /usr/local/bin; mv uv.real uv' </dev/null
    judge idle idle-base 1.15
    row "$1" "$(duration idle-base)" "$(duration idle)" "$(ratio idle idle-base)" "$VERDICT"
}

bench_uv() {
    progress 'a uv project'
    conda_setup
    index_start
    uv_setup
    bench_uv_wheels "${WHEEL_MEGABYTES:-2000}"
    host_start box tools
    on box 'cat >/usr/local/bin/uv; chmod 755 /usr/local/bin/uv' <"$UV"
    uv_project app everything
    uv_send app
    uv_project small part0
    uv_send small
    local host side
    host=$(host_spec box nosudo)
    echo 'steps: [uv: ~/app]' >first.yaml
    echo 'steps: [file: {path: ~/motd, content: hello}]' >without.yaml
    # Single runs vary by a fifth, so there are many. A fixed order could keep step with the kernel's
    # periodic writing, which would then slow one side only.
    for _ in {1..51}; do
        for side in $(shuf -e by_hand first); do "bench_uv_$side"; done
    done

    heading 'Run' 'Baseline' 'With `uv`' 'Ratio' 'Target'
    judge first sync 1.1
    row "First apply of ${WHEEL_MEGABYTES:-2000} MB, beside \`ssh HOST 'uv sync'\`" "$(duration sync)" "$(duration first)" "$(ratio first sync)" "$VERDICT"

    progress 'uv projects with nothing to do'
    relay_start box --delay 25
    bench_uv_idle 'Nothing to do, beside one `file` step, loopback' app "$host" 301
    bench_uv_idle 'The same, 50 ms round trip' app "$(relay_spec box nosudo)" 31
    bench_uv_idle 'The same with one wheel, loopback' small "$host" 301
}
