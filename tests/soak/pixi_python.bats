# pixi projects with conda-forge's Python, and with its torch.
# shellcheck disable=SC2016 # The host's shell expands these.

load ../lab/lab
load ../lab/python
load ../lab/editor
load ../lab/gpus
load ../lab/uv
load ../lab/pixi

BATS_TEST_TIMEOUT=1800

setup() { pixi_python_setup; }
teardown() { pixi_python_teardown; }

apply() {
    run envboot apply --json -H "$(host_spec box)"
}

over_ssh() {
    host_ssh box root "$@" </dev/null
}

@test "an extension is built against the environment's torch, and again when that changes" {
    local python
    python=$(lent_environment python python=3.11 pip)
    uv_publish_extension
    pixi_python_project "$python" pip extension torch==2.3.0
    sed -i /no-build-isolation/d app/pyproject.toml
    pixi_steps ''
    apply
    assert_status 1
    assert_output_has 'extension to `no-build-isolation`'
    [[ ! -e app/.pixi/envs/default ]]

    pixi_python_project "$python" pip extension torch==2.3.0
    applies changed
    applies ok
    assert_equal "$(over_ssh 'cat builds')" 2.3.0
    pixi_python_project "$python" pip extension torch==2.4.0
    applies changed
    assert_equal "$(over_ssh 'cat builds')" $'2.3.0\n2.4.0'

    # pixi's cache now has the build for the other torch.
    rm -r app/.pixi
    pixi_python_project "$python" pip extension torch==2.3.0
    applies changed
    rm -r app/.pixi/envs/default/lib/python3.11/site-packages/extension
    applies changed
    assert_equal "$(over_ssh 'cat builds; run-extension')" $'2.3.0\n2.4.0\n2.3.0\n1.0'

    gpus_fit box 1
    run envboot doctor --json -H "$(host_spec box)"
    assert_output_has 'torch 2.3.0'
}

@test "a project that was moved runs its own programs" {
    local moved=$APP-moved/.pixi/envs/default
    pixi_python_project "$(lent_environment python python=3.11 pip)" pip leaf==2.0
    pixi_steps ''
    applies changed
    over_ssh "mv $APP $APP-moved"
    APP=$APP-moved pixi_steps ''
    applies changed
    assert_equal "$(over_ssh 'run-leaf; python3-config --prefix; pydoc3 sys | grep -cx NAME')" "2.0"$'\n'"$moved"$'\n1'
    run over_ssh "grep -rlIF $APP/ $moved/bin $moved/lib/pkgconfig"
    assert_equal "$output" ''
    applies ok
}

@test "pip adds packages beside the lock's, which are put back, and only prune removes the others" {
    local python wheel
    python=$(lent_environment python python=3.11 pip)
    PYTHONPATH=$LAB_SOURCE /usr/bin/python3 -B -c 'import pathlib, wheels
wheels.publish(pathlib.Path("served/simple"), "wheel", "0.1", files={"wheel/old.py": ""})'
    pixi_python_project "$python" pip leaf==1.0
    pixi_steps '' "pip: {packages: [app], index_url: $INDEX}"
    applies 'changed changed'
    applies 'ok ok'
    assert_equal "$(over_ssh 'run-app; run-leaf')" $'1.0\n1.0'
    run envboot lock -H "$(host_spec box)"
    assert_status 0
    assert_equal "$(jq -c '[.pins[][]]' envboot.lock)" '["app==1.0"]'
    rm envboot.lock

    wheel=$(over_ssh 'wheel version')
    over_ssh "python -m pip install --quiet --index-url $INDEX leaf==2.0 wheel==0.1 spare"
    applies 'changed ok'
    applies 'ok ok'
    assert_equal "$(over_ssh 'run-leaf; run-spare; wheel version; python -m pip check')" \
        $'1.0\n1.0\n'"$wheel"$'\nNo broken requirements found.'
    assert_silent find app/.pixi -name 'wheel-0.1*' -o -path '*/wheel/old.py'

    pixi_steps 'prune: true'
    applies changed
    applies ok
    assert_silent find app/.pixi/envs/default/{bin,lib/python3.11/site-packages} -maxdepth 1 -regex '.*/\(run-\)?\(spare\|app\|pip\).*'
    assert_equal "$(over_ssh 'run-leaf; wheel version')" $'1.0\n'"$wheel"
}

@test "conda-forge's torch, through pixi, stops at a breakpoint in two ranks" {
    local torch port
    torch=$(lent_environment torch python=3.11 pytorch-cpu debugpy)
    pixi_python_project "$torch" debugpy
    cat >app/train.py <<'END'
import torch
import torch.distributed as dist
dist.init_process_group("gloo")
rank = dist.get_rank()
total = torch.tensor(rank + 1)
dist.all_reduce(total)
print(f"rank {rank} has {total} from {torch.__file__}")
dist.destroy_process_group()
END
    port=$(free_ports 6)
    pixi_steps '' "{debugger: {workspace: $APP, ranks: 2, port: $port, command: GLOO_SOCKET_IFNAME=lo torchrun \
--nproc_per_node=2 --master_addr=127.0.0.1 --master_port=$((port + 4)) train.py}, env: {PIP_INDEX_URL: $INDEX}}"
    applies 'changed changed'
    applies 'ok ok'
    on box '"$1"' "$(jq -r '.tasks[0].command' app/.vscode/tasks.json)" </dev/null 2>&1 |
        /usr/bin/python3 "$LAB_SOURCE/dap_client.py" --task-output app "$APP" "$APP/train.py:5" >stops 2>task.log
    assert_equal "$(cat stops)" "$APP/train.py:5 rank=0"$'\n'"$APP/train.py:5 rank=1"
    assert_equal "$(grep -o "rank . has 3 from $APP/.pixi/" task.log | wc -l)" 2
}
