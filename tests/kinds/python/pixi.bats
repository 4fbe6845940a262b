# bats file_tags=long
# Real pixi from conda-forge, against channels of tiny packages on loopback.
# shellcheck disable=SC2016 # The host's shell expands these.

load ../../lab/lab
load ../../lab/python
load ../../lab/editor
load ../../lab/uv
load ../../lab/pixi

BATS_TEST_TIMEOUT=1200
PROJECT=/home/nosudo/app
PREFIX=$PROJECT/.pixi/envs/default
TOOL=/home/nosudo/.local/share/envboot/bin/pixi

setup() {
    lab_setup
    conda_setup
    index_start
    pixi_setup
}
teardown() { lab_teardown; }

# steps STEP...
steps() {
    printf 'steps:\n' >envboot.yaml
    printf '  - %s\n' "$@" >>envboot.yaml
}

# start [DEPENDENCY]...: a host with no pixi and no Python, and the project ~/app.
start() {
    host_start box
    pixi_project app "$@"
    uv_send app
}

@test "a project converges with no pixi and no root, and its lock decides" {
    mkdir app
    echo 'export DATA="$PWD/data"' >app/settings.sh
    PIXI_TABLES=$'[activation]\nscripts = ["settings.sh"]\nenv.MODELS = "it\'s in $CONDA_PREFIX"' start 'tool = "1.*"'
    # The lock still has 1.0, although the manifest now allows 2.0.
    over_ssh "sed -i '/^tool/s/1\.//' app/pixi.toml"
    steps 'pixi: ~/app'
    assert_converges box nosudo "rm $PREFIX/conda-meta/base-1.0-first.json" "rm $PREFIX/share/tool/version" \
        "rm $TOOL" "rm -r $PROJECT/.pixi"
    assert_equal "$(conda_packages "$PREFIX")" 'base-1.0-first tool-1.0-first'
    on box 'cmp "$1/pixi.lock" -' "$PROJECT" <app/pixi.lock
    assert_equal "$(over_ssh 'echo "$DATA, $MODELS"; cat "$CONDA_PREFIX/share/tool/version"')" \
        "$PROJECT/data, it's in $PREFIX"$'\n1.0'
    assert_idle "$TOOL"

    # The record of another version, as a copy leaves it.
    over_ssh "cd $PREFIX/conda-meta; sed '/\"version\"/s/1\.0/0.5/; s/tool-1\.0/tool-0.5/g' tool-1.0-first.json >tool-0.5-first.json"
    applies changed
    assert_equal "$(conda_packages "$PREFIX"; over_ssh "cat $PREFIX/share/tool/version")" $'base-1.0-first tool-1.0-first\n1.0'

    over_ssh 'echo "export DATA=/data" >app/settings.sh'
    applies changed
    assert_equal "$(over_ssh 'echo "$DATA"; pixi run printenv DATA')" $'/data\n/data'
    over_ssh 'echo "# a comment" >>app/pixi.toml'
    applies ok

    pixi_project app 'base = "2.*"'
    uv_send app
    applies changed
    assert_equal "$(conda_packages "$PREFIX")" base-2.0-first
    assert_equal "$(over_ssh 'echo "${DATA-unset}"')" unset
}

# The names and contents of all that the project's folder holds.
project_state() {
    on box 'cd "$1"; find . | sort; find . -type f -exec cksum {} + | sort' "$PROJECT"
}

# refused CAUSE REMEDY: an apply fails so, and leaves the project's folder as it was.
refused() {
    local before after
    before=$(project_state)
    apply
    assert_status 1
    [[ $(events error .message) == *"$1"* && $(events error .hint) == *"$2"* ]] || fail_with_output "expected: $1; $2"
    after=$(project_state)
    assert_equal "$after" "$before"
}

@test "bad input names the cause and the remedy, and changes nothing" {
    start 'tool = "2.*"'
    steps 'pixi: {project: ~/app, environment: gup}'
    refused "unknown environment 'gup', among: default gpu" 'Correct the name'
    steps 'pixi: ~/app'
    applies changed

    over_ssh 'sed -i "/^tool/s/2/1/" app/pixi.toml'
    refused 'pixi.lock is stale' 'Run `pixi lock`'
    uv_send app
    over_ssh 'sed -i "1s/[0-9]*$/99/" app/pixi.lock'
    refused 'is too old for this project or its lock: Lock-file version 99' 'Install a newer pixi'
    uv_send app
    over_ssh "sed -i '1a requires-pixi = \">=99\"' app/pixi.toml"
    refused "requires pixi '>=99'" 'Install a newer pixi'
    uv_send app
    over_ssh "sed -i 's/^platforms.*/platforms = [{platform = \"linux-64\", cuda = \"12\"}]/' app/pixi.toml"
    refused "requires pixi '>=0.71'" 'Install a newer pixi'
    over_ssh 'echo "[" >app/pixi.toml'
    refused 'pixi failed: ' 'Correct what pixi names'

    uv_send app
    applies ok
}

@test "a full disk leaves the environment as it was" {
    host_start box
    on box 'mkdir "$1"; mount -t tmpfs -o size=400k,uid="$(id -u nosudo)" none "$1"' "$PROJECT"
    pixi_project app 'tool = "1.*"'
    uv_send app
    steps 'pixi: ~/app'
    applies changed
    pixi_project app 'tool = "2.*"' 'large = "*"'
    uv_send app
    refused 'the disk is full' 'Free some space'
    on box 'mount -o remount,size=8m "$1"' "$PROJECT"
    applies changed
    assert_equal "$(conda_packages "$PREFIX")" 'base-2.0-first large-1.0-first plain-1.0-first tool-2.0-first'
}

@test "an install that was killed is repaired" {
    start 'tool = "1.*"'
    steps 'pixi: {project: ~/app, args: [--run-post-link-scripts]}'
    applies changed
    pixi_project app 'tool = "2.*"'
    uv_send app
    over_ssh 'echo post-link base >kill-at'
    apply
    assert_status 1
    # As if the kill had come a little earlier.
    over_ssh "rm $PREFIX/share/base/version; truncate -s 100 $PREFIX/conda-meta/tool-2.0-first.json; : >app/.pixi/.gitignore"
    plan
    assert_output_has 'repair an install that did not finish'
    applies changed
    assert_equal "$(over_ssh "ls app/.pixi/envs; cd $PREFIX/share; echo */*; cat */version")" \
        $'default\nbase/2.0 base/version tool/2.0 tool/version\n2.02.0'
    over_ssh 'test -s app/.pixi/.gitignore'
    applies ok
}

@test "a project with no lock is solved with a warning, and gets no lock" {
    start 'base = "1.*"'
    over_ssh 'rm app/pixi.lock; sed -i "/^base/s/1\.//" app/pixi.toml'
    steps 'pixi: ~/app'
    applies changed
    assert_output_has '/app has no pixi.lock'
    applies ok
    over_ssh 'sed -i "s/^base/tool/" app/pixi.toml'
    applies changed
    assert_equal "$(conda_packages "$PREFIX"; over_ssh 'ls -A app')" $'base-2.0-first tool-2.0-first\n.pixi\npixi.toml'
}

@test "a project has several environments, and a host with no GPU gets the GPU's packages" {
    start 'base = "*"'
    steps 'pixi: {project: ~/app, environment: gpu}' 'pixi: {project: ~/app, activate: false}' \
        '{run: echo $PIXI_ENVIRONMENT_NAME >~/seen}' '{run: echo $PIXI_ENVIRONMENT_NAME >>~/seen, in: gpu}'
    applies 'changed changed changed changed'
    applies 'ok ok ok ok'
    assert_equal "$(conda_packages "$PREFIX"; conda_packages "${PREFIX%/*}/gpu")" $'base-2.0-first\nbase-2.0-first kernels-1.0-first'
    assert_equal "$(over_ssh 'cat seen; echo "${CONDA_OVERRIDE_CUDA-unset}"; pixi run --as-is printenv CONDA_PREFIX')" \
        $'default\ngpu\nunset\n'"${PREFIX%/*}/gpu"

    steps '{pixi: {project: ~/app, environment: gpu}, env: {CONDA_OVERRIDE_CUDA: "11.4"}}'
    refused 'need __cuda >=12, which the host lacks' 'a newer driver'
}

@test "a pixi too old for the lock gives way to a checked release, whose settings may detach the environments" {
    start 'base = "*"'
    local file old
    old=$(lent_environment old-pixi pixi=0.59)
    cp "$LAB_CACHE/conda/${old#/var/cache/lab/}/bin/pixi" "$(host_root box)/usr/bin"
    file=pixi-$(uname -m)-unknown-linux-musl.tar.gz
    PATH=${PATH#"${PIXI%/*}":}
    over_ssh 'mkdir .pixi; echo "detached-environments = \"$HOME/detached\"" >.pixi/config.toml'
    on box 'printf "%s\n" PIXI_FROZEN=true PIXI_NO_INSTALL=true >>/etc/environment'
    steps 'pixi: ~/app'
    apply
    assert_status 1
    assert_output_has 'pixi 0.59.0 is too old for this project or its lock'

    mkdir served/pixi
    tar -C "${PIXI%/*}" -cf "served/pixi/$file" pixi
    (cd served/pixi && sha256sum "$file" >"$file.sha256")
    applies changed
    applies ok
    over_ssh 'rm detached/*/envs/default/share/base/version'
    applies changed
    assert_equal "$(over_ssh 'cat "$CONDA_PREFIX/share/base/version"')" 2.0
}
