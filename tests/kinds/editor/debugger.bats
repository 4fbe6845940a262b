# bats file_tags=long
# The `debugger` kind, its task, and `envboot debug`, with real debugpy and torchrun.
BATS_TEST_TIMEOUT=900

load ../../lab/lab
load ../../lab/editor

setup() {
    lab_setup
    conda_setup
    TORCH=$(lent_environment torch python=3.11 pytorch-cpu debugpy)
    conda_host_start box debian 'AllowTcpForwarding no'
    PORT=$(free_ports 12)
    LOCAL_PORT=$((PORT + 8))
    FILES=$(host_root box)/root/work
    put plain.py <<'END'
import os
rank = int(os.environ.get("LOCAL_RANK", 0))
print(f"rank {rank} is done")
END
}
teardown() { lab_teardown; }

put() {
    on box 'mkdir -p "$(dirname "work/$1")"; cat >"work/$1"; chmod 755 "work/$1"' "$1"
}

# job RANKS COMMAND
job() {
    recipe <<END
steps:
  - debugger: {workspace: /root/work, ranks: $1, port: $PORT, command: $(jq -R . <<<"$2")}
    in: $TORCH
END
}

# Two ranks as torchrun starts them, without the seconds that importing torch takes.
TWO_RANKS='export LOCAL_WORLD_SIZE=2; LOCAL_RANK=0 python plain.py & LOCAL_RANK=1 python plain.py; wait'

apply() {
    run envboot apply -H "$(host_spec box)" "$@"
}

apply_job() {
    job "$@"
    apply
    assert_status 0
}

task_command() {
    jq -r '.tasks[0].command' "$FILES/.vscode/tasks.json"
}

run_task() {
    on box '"$@"' "$(task_command)" "$@" </dev/null 2>&1
}

attach() {
    /usr/bin/python3 "$LAB_SOURCE/dap_client.py" "$@"
}

press_f5() {
    run_task | attach --task-output "$FILES" /root/work "$@" 2>task.log
}

# debug_start [OPTION...]: in the background, with entries for a window on ./copy.
debug_start() {
    mkdir -p copy
    cp "$FILES"/*.py copy
    rm -f debug.log
    "$ENVBOOT" debug -H "gpu=$(host_spec box "${LOGIN:-root}")" --local-port "$LOCAL_PORT" \
        --workspace "${COPY:-copy}" "$@" >debug.log 2>&1 3>&- &
    DEBUG=$!
    wait_until 300 grep -qsE 'Attach now|"ready"|error' debug.log
}

debug_finish() {
    local code=0
    wait "$DEBUG" || code=$?
    run cat debug.log
    status=$code
}

debug() {
    run envboot debug -H "$(host_spec box)" --local-port "$LOCAL_PORT" "$@"
}

rank_listens() {
    on box 'grep -qs listening /tmp/envboot-debug-*/hook/rank-$1.json' "$1"
}

nothing_is_left() {
    # A process that ends meanwhile makes grep fail, so what it prints counts.
    on box 'grep -saE "p[y]thon|99[9]" /proc/[0-9]*/cmdline || true; find /tmp -name "*envboot-debug*"' >left &&
        [[ ! -s left ]] &&
        ! port_listens "$PORT" && ! port_listens $((PORT + 1)) && ! port_listens "$LOCAL_PORT"
}

assert_nothing_is_left() {
    wait_until 30 nothing_is_left || fail "something is left:" "$(<left)"
}

put_torch_job() {
    put train.sh <<'END'
#!/bin/sh
export PYTHONPATH=lib
torchrun --nproc_per_node=2 --master_addr=127.0.0.1 --master_port="$1" train.py
END
    put lib/data.py <<'END'
class Numbers(list):
    def __getitem__(self, index):
        return super().__getitem__(index)
END
    put train.py <<'END'
import torch
import torch.distributed as dist
from data import Numbers
if __name__ == "__main__":
    dist.init_process_group("gloo")
    rank = dist.get_rank()
    total = torch.tensor(rank)
    for way in ("fork", "spawn"):
        for batch in torch.utils.data.DataLoader(Numbers([5]), num_workers=1, multiprocessing_context=way):
            total += batch[0]
    dist.all_reduce(total)
    print(f"rank {rank} has {total}")
    dist.destroy_process_group()
END
}

@test "F5 stops in both ranks of a torchrun job, and not in its launcher or data loaders" {
    put_torch_job
    apply_job 2 "GLOO_SOCKET_IFNAME=lo ./train.sh $((PORT + 4))"
    assert_nothing_is_left
    run press_f5 /root/work/train.py:7 /root/work/lib/data.py:3
    cat task.log
    assert_status 0
    assert_equal "$output" $'/root/work/train.py:7 rank=0\n/root/work/train.py:7 rank=1'
    grep -q 'rank 0 has 21' task.log
    grep -q 'rank 1 has 21' task.log
    assert_nothing_is_left
}

@test "envboot debug forwards a torchrun job to a window on this computer" {
    put_torch_job
    apply_job 2 "GLOO_SOCKET_IFNAME=lo ./train.sh $((PORT + 4))"
    debug_start
    assert_equal "$(jq -c '.configurations[1] | [.connect.port, .pathMappings[0].remoteRoot]' copy/.vscode/launch.json)" \
        "[$((LOCAL_PORT + 1)),\"/root/work\"]"
    # A look at the port must not use it up.
    true <"/dev/tcp/127.0.0.1/$LOCAL_PORT"
    run attach copy "$PWD/copy" "$PWD/copy/train.py:7"
    assert_equal "$output" "$PWD/copy/train.py:7 rank=0"$'\n'"$PWD/copy/train.py:7 rank=1"
    debug_finish
    assert_status 0
    assert_output_has "rank 1: 127.0.0.1:$((LOCAL_PORT + 1))"
    assert_output_has 'rank 1 has 21'
    assert_nothing_is_left
}

@test "the entries and the task converge, and are what VS Code wants" {
    job 2 "$TWO_RANKS"
    assert_converges box root 'sed -i s/attach/launch/ work/.vscode/launch.json' \
        'rm work/.vscode/tasks.json' 'chmod 600 .local/share/envboot/debug-*'
    assert_equal "$(jq -c '.configurations[1] | del(.presentation)' "$FILES/.vscode/launch.json")" \
        '{"name":"envboot: rank 1","type":"debugpy","request":"attach","connect":{"host":"127.0.0.1","port":'$((PORT + 1))'},"pathMappings":[{"localRoot":"${workspaceFolder}","remoteRoot":"${workspaceFolder}"}],"justMyCode":false}'
    apply -v
    [[ $output =~ 'exchanges after the greeting: '[12]$'\n' ]]
}

@test "lowering ranks removes only envboot's entries, and the user's bytes stay" {
    printf '\xef\xbb\xbf{\r\n  "configurations": [\r\n    {"name": "envboot: rank 7"}, // mine\r\n  ],\r\n}' |
        put .vscode/launch.json
    apply_job 2 true
    cp "$FILES/.vscode/launch.json" two
    apply_job 4 true
    grep -q 'envboot: rank 3' "$FILES/.vscode/launch.json"
    apply_job 2 true
    cmp two "$FILES/.vscode/launch.json"
    grep -qF '{"name": "envboot: rank 7"}, // mine' two
}

@test "a broken tasks.json stops the step before anything is written" {
    put .vscode/tasks.json <<<$'{\n"tasks": [}'
    job 2 true
    apply
    assert_status 1
    assert_output_has 'tasks.json: line 2, column 11'
    [[ ! -e $FILES/.vscode/launch.json ]]
}

@test "the task is ready only once the last rank listens" {
    apply_job 2 'export LOCAL_WORLD_SIZE=2; LOCAL_RANK=0 python plain.py & until [ -e go ]; do sleep 0.1; done; echo going; LOCAL_RANK=1 python plain.py; wait'
    press_f5 /root/work/plain.py:3 >stops 3>&- &
    wait_until 120 rank_listens 0
    sleep 1
    run grep -E "$(jq -r '.tasks[0].problemMatcher.background.endsPattern' "$FILES/.vscode/tasks.json")" task.log
    assert_status 1
    touch "$FILES/go"
    wait $!
    assert_equal "$(<stops)" $'/root/work/plain.py:3 rank=0\n/root/work/plain.py:3 rank=1'
}

@test "a plain script is rank 0, a library's breakpoint holds, and other hooks still run" {
    put site/sitecustomize.py <<<'import builtins; builtins.HOOKED = "yes"'
    put one.py <<'END'
import colorsys, debugpy, os
debugpy.listen(5678)
debugpy.wait_for_client()
colorsys.yiq_to_rgb(7, 0, 0)
print(HOOKED, os.environ["TEXT"], os.getcwd())
END
    job 1 'python one.py "${HOME}"'
    echo '    env: {PYTHONPATH: site, TEXT: "it'\''s ${x} `y`"}' >>envboot.yaml
    apply
    local library=$TORCH/lib/python3.11/colorsys.py line
    line=$(on box 'grep -n "^    r = y + " "$1"' "$library")
    run press_f5 "$library:${line%%:*}" --evaluate y
    assert_equal "$output" "$library:${line%%:*} y=7"
    grep -qF "yes it's \${x} \`y\` /root/work" task.log
    grep -qF "The script starts debugpy itself. That is skipped: rank 0 is on port $PORT." task.log
}

@test "only the chosen ranks wait, also through OpenSSH and sudo" {
    job 2 "$TWO_RANKS"
    echo '    sudo: true' >>envboot.yaml
    LOGIN=pat ENVBOOT_SUDO_PASSWORD=$LAB_SUDO_PASSWORD debug_start --wait-for 0 --transport openssh --json
    wait_until 120 grep -q 'rank 1 is done' debug.log
    run grep 'rank 0 is done' debug.log
    assert_status 1
    run attach copy "$PWD/copy" "$PWD/copy/plain.py:3" --ranks 1
    assert_equal "$output" "$PWD/copy/plain.py:3 rank=0"
    debug_finish
    assert_status 0
    assert_equal "$(events ready '.ports | tostring')" "[$LOCAL_PORT,$((LOCAL_PORT + 1))]"
    assert_summary ok=1 failed=0
}

@test "F5 during envboot debug attaches to the job that is running" {
    apply_job 2 "$TWO_RANKS"
    debug_start
    run envboot debug -H "$(host_spec box)" --local-port $((LOCAL_PORT + 2))
    assert_status 1
    assert_output_has "port $PORT is in use on the host, by another debug run"
    run press_f5 /root/work/plain.py:3
    assert_equal "$output" $'/root/work/plain.py:3 rank=0\n/root/work/plain.py:3 rank=1'
    debug_finish
    assert_status 0
}

@test "Stop ends the job of envboot debug only if F5 has attached to it" {
    apply_job 1 'python plain.py; touch ran-on'
    debug_start
    attach copy "$PWD/copy" "$PWD/copy/plain.py:3" --then stop
    debug_finish
    assert_status 0
    rm "$FILES/ran-on"
    debug_start
    run_task --stop
    press_f5 /root/work/plain.py:3 --then stop
    debug_finish
    assert_output_has 'Stopping the job, since its debugger has left.'
    refute_output_has 'rank 0 is done'
    assert_nothing_is_left
}

@test "a rank that ends by itself does not end the others" {
    put uneven.py <<'END'
import os, time
rank = int(os.environ["LOCAL_RANK"])
while rank == 1 and not os.path.exists("first-has-ended"):
    time.sleep(0.1)
time.sleep(rank)
print(f"rank {rank} has saved")
END
    apply_job 2 'LOCAL_RANK=1 python uneven.py & LOCAL_RANK=0 python uneven.py; touch first-has-ended; wait'
    press_f5 /root/work/uneven.py:2 --evaluate __name__
    grep -q 'rank 1 has saved' task.log
}

@test "a job that a window has left behind is replaced, even after kill -9, and a probe does no harm" {
    apply_job 1 'setsid sleep 999 & python plain.py'
    run run_task --check
    assert_status 1
    assert_output_has 'the job is not running'
    run_task >first.log 3>&- &
    wait_until 120 grep -q 'All ranks listen' first.log
    true <"/dev/tcp/127.0.0.1/$PORT"
    run_task --check
    run_task >second.log 3>&- &
    wait_until 120 grep -q 'All ranks listen' second.log
    run grep 'running already' second.log
    assert_status 1
    on box 'kill -9 "$1"' "$(jq .pid "$(host_root box)"/root/.local/state/envboot/debug/*)"
    sed -i 's/^rank = .*/rank = "new"/' "$FILES/plain.py"
    run press_f5 /root/work/plain.py:3 --then close
    assert_equal "$output" "/root/work/plain.py:3 rank='new'"
    assert_nothing_is_left
    assert_silent on box 'ls -A .local/state/envboot/debug'
}

@test "another step's job on the same port is neither joined nor stopped" {
    apply_job 1 'python plain.py'
    run_task >first.log 3>&- &
    wait_until 120 grep -q 'All ranks listen' first.log
    sed -i 's/ranks:/label: other, ranks:/' envboot.yaml
    apply
    local other
    other=$(jq -r '.tasks[-1].command' "$FILES/.vscode/tasks.json")
    on box '"$1" --stop' "$other"
    run on box '"$1"' "$other"
    assert_status 1
    assert_output_has "port $PORT is in use on the host, by another debug run"
    run_task --check
    run_task --stop
    wait_until 60 nothing_is_left
}

@test "envboot debug runs in a workspace file's first folder, and maps it to that of a local one" {
    on box 'cat >all.code-workspace' <<<'{"folders": [{"path": "work"}, {"path": "/tmp"}]}'
    job 1 'python plain.py'
    sed -i 's|/root/work|/root/all.code-workspace|' envboot.yaml
    echo '{"folders": [{"path": "copy"}]}' >mine.code-workspace
    COPY=mine.code-workspace debug_start
    kill -INT "$DEBUG"
    debug_finish
    assert_status 130
    assert_equal "$(jq -r '.launch.configurations[0].pathMappings[0][]' mine.code-workspace)" "$PWD/copy"$'\n/root/work'
}

@test "a stop in a folder that is a link shows under the path that the window has" {
    # Python names the script by its real path, and this module by the link.
    put lib/last.py <<<'import os; rank = int(os.environ["LOCAL_RANK"])'
    on box 'mkdir -p /volume && mv work /volume && ln -s ../volume/work work'
    apply_job 2 'export PYTHONPATH=/root/work/lib; LOCAL_RANK=0 python plain.py & LOCAL_RANK=1 python -m last; wait'
    local here=("$PWD/copy/plain.py:3" "$PWD/copy/lib/last.py:1") there=(/root/work/plain.py:3 /root/work/lib/last.py:1)
    debug_start
    run attach copy "$PWD/copy" "${here[@]}" --evaluate 1
    assert_equal "$output" "$(printf '%s 1=1\n' "${here[@]}")"
    debug_finish
    run press_f5 "${there[@]}" --evaluate 1
    assert_equal "$output" "$(printf '%s 1=1\n' "${there[@]}")"
    # The entries in a workspace file have no mappings.
    jq 'del(.configurations[].pathMappings)' "$FILES/.vscode/launch.json" >unmapped
    put .vscode/launch.json <unmapped
    run press_f5 "${there[@]}" --evaluate 1
    assert_equal "$output" "$(printf '%s 1=1\n' "${there[@]}")"
}

@test "Ctrl-C leaves no process behind, even one that ignores TERM in a session of its own" {
    job 2 "(trap '' TERM; setsid sleep 999 &); torchrun --nproc_per_node=2 --master_port=$((PORT + 4)) plain.py"
    debug_start
    run envboot status -H "$(host_spec box)"
    assert_output_has 'job debug: running'
    port_listens "$PORT"
    kill -INT "$DEBUG"
    debug_finish
    assert_status 130
    assert_nothing_is_left
}

@test "the job ends with a killed envboot, and with Ctrl-C in the task's terminal" {
    apply_job 2 "$TWO_RANKS"
    debug_start
    kill -KILL "$DEBUG"
    wait_until 60 nothing_is_left
    terminal_start ssh -t -F none -o UserKnownHostsFile="$HOME/.ssh/known_hosts" -i "$LAB_KEY" \
        "ssh://$(host_spec box)" "$(task_command)"
    wait_until 120 rank_listens 1
    terminal_keys C-c
    wait_until 60 nothing_is_left
}

@test "another number of ranks gets a message, not a wait" {
    job 2 "torchrun --nproc_per_node=1 --master_port=$((PORT + 4)) plain.py"
    debug
    assert_status 1
    assert_output_has 'the job starts 1 rank(s), but `ranks` is 2'
    assert_nothing_is_left
    apply_job 1 "$TWO_RANKS"
    run run_task
    assert_status 1
    assert_output_has 'the job starts 2 rank(s), but `ranks` is 1'
    job 2 'python plain.py'
    debug
    assert_status 1
    assert_output_has 'the job ended with status 0 when 0 of 2 rank(s) had started'
    assert_output_has LOCAL_RANK
}

@test "a launcher that gives no count is caught too, with too many ranks or too few" {
    job 2 'LOCAL_RANK=2 python plain.py'
    debug
    assert_output_has 'the job starts at least 3 rank(s), but `ranks` is 2'
    job 2 'LOCAL_RANK=0 python plain.py'
    debug
    assert_status 1
    assert_output_has 'the job started 1 rank(s), but `ranks` is 2'
}

@test "a rank that starts again can be attached to again, and secrets are masked" {
    job 1 'echo "token $TOKEN"; python plain.py; python -m plain'
    cat >>envboot.yaml <<'END'
    env: {TOKEN: "${{ secrets.token }}"}
  - file: {path: a, content: "${{ secrets.unused }}"}
secrets: {token: {env: LAB_TOKEN}, unused: {env: LAB_UNSET}}
END
    LAB_TOKEN=hunter2hunter2 debug_start
    attach copy "$PWD/copy" "$PWD/copy/plain.py:3"
    wait_until 120 grep -qE 'Attach to it anew|error' debug.log
    attach copy "$PWD/copy" "$PWD/copy/plain.py:3"
    debug_finish
    assert_status 0
    assert_output_has 'token ***'
}

@test "on this computer itself, the ranks' own ports are used" {
    conda_host_start laptop controller
    on laptop 'mkdir work; cat >work/plain.py' <"$FILES/plain.py"
    job 2 "$TWO_RANKS"
    envboot_in laptop root debug -H local --workspace /root/work </dev/null >debug.log 2>&1 3>&- &
    DEBUG=$!
    wait_until 120 grep -qsE 'In VS Code|error' debug.log
    attach "$(host_root laptop)/root/work" /root/work /root/work/plain.py:3
    debug_finish
    assert_status 0
    assert_output_has "rank 0: 127.0.0.1:$PORT"
}

@test "debugpy is installed beside a conda environment, and debug asks for that first" {
    recipe <<END
steps:
  - conda: {name: small, python: 3.11}
  - debugger: {workspace: /root/work, command: python plain.py, port: $PORT}
    tags: debugger
END
    run envboot plan -H "$(host_spec box)"
    assert_status 0
    apply --skip-tags debugger
    debug
    assert_status 1
    assert_output_has 'has no debugpy'
    apply
    assert_status 0
    run press_f5 /root/work/plain.py:3
    assert_equal "$output" '/root/work/plain.py:3 rank=0'
    assert_silent on box 'find micromamba/envs/small -name "debugpy*"'
    apply -v
    assert_output_has '2 ok, 0 changed'
    [[ $output =~ 'exchanges after the greeting: '[12]$'\n' ]]
}

@test "a port in use gets a message, on either side, and when the command starts debugpy" {
    job 2 "$TWO_RANKS"
    background_start holder /usr/bin/python3 -m http.server --bind 127.0.0.1 $((PORT + 1))
    wait_until 60 port_listens $((PORT + 1))
    debug
    assert_status 1
    assert_output_has "port $((PORT + 1)) is in use on the host"
    run envboot debug -H "$(host_spec box)"
    assert_status 1
    assert_output_has "port $((PORT + 1)) is in use on this computer"
    background_stop holder

    job 2 "python -m debugpy --listen $PORT --wait-for-client -m torch.distributed.run plain.py"
    debug
    assert_status 1
    assert_output_has 'the command starts debugpy itself'
    job 2 "python -c 'import debugpy; debugpy.listen($PORT); debugpy.wait_for_client()'"
    debug
    assert_status 1
    assert_output_has 'Address already in use'
    assert_nothing_is_left
}

@test "a port that is taken on this computer meanwhile is replaced, and the entries follow" {
    job 2 "$TWO_RANKS"
    # The lab's hosts share this loopback, so the ranks themselves take the ports.
    LOCAL_PORT=$PORT debug_start
    [[ $(jq '.configurations[0].connect.port' copy/.vscode/launch.json) != "$PORT" ]]
    run attach copy "$PWD/copy" "$PWD/copy/plain.py:3"
    assert_status 0
    debug_finish
    assert_output_has "By now port $PORT is in use on this computer, so rank 0 gets another."
}

@test "a job that dies early, or late, shows its output and its status" {
    job 2 'printf "no such config"; exit 3'
    debug
    assert_status 1
    assert_output_has '| no such config'
    assert_output_has 'the job ended with status 3 when 0 of 2 rank(s) had started'
    refute_output_has 'Attach now'
    job 1 'python plain.py; exit 4'
    debug_start
    attach copy "$PWD/copy" "$PWD/copy/plain.py:3"
    debug_finish
    assert_status 1
    assert_output_has 'the job ended with status 4'
}

@test "bad steps and bad usage are refused" {
    recipe <<'END'
steps:
  - debugger: {workspace: a, command: x, ranks: 0}
  - debugger: {workspace: b, command: x, ranks: 2, port: 65535}
END
    run envboot validate
    assert_output_has "'ranks' must be from 1 to 128"
    assert_output_has "'port' must be from 1 to 65534"
    recipe <<<'steps: [{directory: a}]'
    debug
    assert_status 2
    assert_output_has 'the recipe has no `debugger` step'
    job 2 true
    debug --wait-for 0,2
    assert_status 2
    assert_output_has "the job has no rank '2'"
    debug -H local
    assert_status 2
    assert_output_has 'debug runs on one host'
    echo '  - {debugger: {workspace: /none, command: x, label: other}, tags: other}' >>envboot.yaml
    debug
    assert_status 2
    assert_output_has '2 debugger steps apply'
}
