# bats file_tags=long
# Real uv from conda-forge, against an index of wheels that the tests build.
# shellcheck disable=SC2016 # The host's shell expands these.

load ../../lab/lab
load ../../lab/python
load ../../lab/editor
load ../../lab/nfs_home
load ../../lab/uv

BATS_TEST_TIMEOUT=1200
PROJECT=/home/nosudo/app
SITE=$PROJECT/.venv/lib/python3.11/site-packages
TOOL=/home/nosudo/.local/share/envboot/bin/uv

setup() {
    lab_setup
    conda_setup
    index_start
    uv_setup
}
teardown() { lab_teardown; }

# steps STEP...
steps() {
    printf 'steps:\n' >envboot.yaml
    printf '  - %s\n' "$@" >>envboot.yaml
}

# start [DEPENDENCY]...: a host with Python but no uv, and the project ~/app.
start() {
    host_start box tools
    uv_project app "$@"
    uv_send app
}

# The names and contents of all that the project's folder holds.
project_state() {
    on box 'cd "$1"; find . ! -name __pycache__ ! -name "*.pyc" | sort; find . -type f ! -name "*.pyc" -exec cksum {} + | sort' "$PROJECT"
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

@test "a project converges with no uv and no root, and its lock decides" {
    start app torch
    steps 'uv: {project: ~/app, extras: gpu, groups: docs}'
    assert_converges box nosudo "rm -r $SITE/leaf $SITE/leaf-2.0.dist-info" "rm $SITE/torch/version.py" "rm -r $SITE/numpy" \
        "rm $PROJECT/.venv/bin/torchrun" "rm $TOOL" "rm $PROJECT/.venv/bin/python3" "rm -r $PROJECT/.venv"
    uv_agrees app --extra gpu --group docs
    on box 'cmp "$1/uv.lock" -' "$PROJECT" <app/uv.lock
    assert_equal "$(over_ssh 'cd app; uv run run-torch; run-torch; python -c "import numpy, torch.version"')" $'1.9.0+cu111\n1.9.0+cu111'
    assert_idle "$TOOL"

    # A first import makes a folder newer. Only an apply notes that, and it still sees a later loss.
    over_ssh "rm -r $SITE/numpy/__pycache__; python -c 'import numpy'"
    local newer='cd app/.venv/lib/*/site-packages; list=$(echo ~/.local/state/envboot/python/1/*/folders.0); find -files0-from "$list" -prune -newer "$list"'
    plan
    [[ $(over_ssh "$newer") == *numpy* ]]
    applies ok
    assert_silent over_ssh "$newer"
    over_ssh "rm $SITE/numpy/__init__.py"
    applies changed
    over_ssh "test -f $SITE/numpy/__init__.py"

    over_ssh "rm $SITE/numpy/__init__.py; touch -d yesterday $SITE/numpy"
    applies changed
    over_ssh "test -f $SITE/numpy/__init__.py"

    # As before findutils 4.9.
    on box 'printf "#!/bin/sh\n[ \"\$1\" != -files0-from ] && exec /usr/bin/find \"\$@\"\n" >/usr/local/bin/find; chmod 755 /usr/local/bin/find'
    over_ssh "touch $SITE/numpy"
    applies ok
    assert_silent over_ssh "${newer/find//usr/bin/find}"
    over_ssh "rm $SITE/numpy/__init__.py"
    applies changed
    over_ssh "test -f $SITE/numpy/__init__.py"

    # A copy leaves both versions' records. The user's own packages are not the lock's business.
    over_ssh "uv pip install --quiet --directory app --target ~/other torch==2.3.0 spare; cp -R --remove-destination other/torch* $SITE"
    applies changed
    assert_equal "$(over_ssh run-torch)" 1.9.0+cu111
    uv_agrees app --extra gpu --group docs
    over_ssh "cp -R other/spare* $SITE; cp -R other/spare-1.0.dist-info $SITE/spare-0.9.dist-info"
    applies ok
    over_ssh "rm -r $SITE/spare-0.9.dist-info $SITE/spare-1.0.dist-info $SITE/spare"

    over_ssh 'cd app; uv pip install --quiet leaf==1.0 spare'
    applies changed
    assert_equal "$(over_ssh 'run-leaf; run-spare')" $'2.0\n1.0'

    uv_project app 'leaf==1.0' torch
    uv_send app
    applies changed
    assert_equal "$(over_ssh 'run-leaf; run-app')" $'1.0\n1.0'

    steps 'uv: {project: ~/app, extras: gpu, prune: true}'
    applies changed
    over_ssh 'cd app; uv sync --quiet --locked --check --extra gpu; uv pip install --quiet spare'
    applies changed
    over_ssh "test ! -e $SITE/spare && test ! -e $SITE/app"
    applies ok
}

@test "the search for deleted files overlaps the greeting, and counts only while it holds" {
    start app
    uv_project other leaf
    uv_send other
    steps 'uv: ~/other' 'uv: ~/app'
    applies 'changed changed'
    steps 'uv: ~/app'
    applies ok

    # The greeting cannot go on before the search has begun.
    on box 'cd /usr/local/bin; install -m 666 /dev/null /tmp/searches
        printf "#!/bin/sh\n[ \"\$1\" != -files0-from ] || echo search >>/tmp/searches\nexec /usr/bin/find \"\$@\"\n" >find
        printf "#!/bin/sh\nuntil [ -s /tmp/searches ]; do sleep 0.1; done\nexec /usr/bin/id \"\$@\"\n" >id; chmod 755 find id'
    applies ok
    assert_equal "$(on box 'cat /tmp/searches')" search

    # It was for another project.
    over_ssh 'rm other/.venv/lib/*/site-packages/leaf/__init__.py'
    steps '{uv: ~/app, when: {os: macos}}' '{uv: {project: ~/other, activate: false}}'
    applies 'skipped changed'
    over_ssh 'test -f other/.venv/lib/*/site-packages/leaf/__init__.py'

    # A step above deletes a file, and then an apply that holds the lock does.
    steps "run: rm $SITE/leaf/__init__.py" 'uv: ~/app'
    applies 'changed changed'
    over_ssh "test -f $SITE/leaf/__init__.py"
    steps 'uv: ~/app'
    echo "steps: [run: 'touch held; until [ -e go ]; do sleep 0.1; done; rm $SITE/leaf/__init__.py']" >holder.yaml
    "$ENVBOOT" apply holder.yaml -H "$(host_spec box nosudo)" >first 2>&1 3>&- &
    local first=$!
    wait_until 60 over_ssh 'test -e held'
    "$ENVBOOT" apply -H "$(host_spec box nosudo)" >second 2>&1 3>&- &
    local second=$!
    wait_until 60 grep -q waiting second
    over_ssh 'touch go'
    wait $first
    wait $second
    over_ssh "test -f $SITE/leaf/__init__.py"

    # A file server may be gone, so a project there gets no head start.
    home_passes_for_nfs box
    on box 'echo "9 1 0:9 / $1 rw - nfs4 nas:/app rw" >/run/mountinfo' "$PROJECT"
    over_ssh "rm $SITE/leaf/__init__.py"
    applies changed
    assert_equal "$(over_ssh 'head -qn 1 .local/state/envboot/python/1/*/origin')" /home/nosudo/other/.venv
    applies ok
}

@test "bad input names the cause and the remedy, and changes nothing" {
    start app
    steps 'uv: {project: ~/app, extras: gup}'
    refused 'Extra `gup` is not defined' 'Correct the name'
    steps 'uv: {project: ~/app, extras: gpu}'
    applies changed
    steps 'uv: {project: ~/app, extras: all}'
    refused 'Extras `cpu` and `gpu` are incompatible' 'Name only one'

    steps 'uv: {project: ~/app, extras: cpu}'
    on box -u nosudo 'sed -i "s/\"app\",/\"spare\",/" app/pyproject.toml'
    refused 'uv.lock is stale' 'Run `uv lock`'
    uv_send app
    on box -u nosudo 'sed -i "1s/1/99/" app/uv.lock'
    refused 'is too old for this project or its lock' 'Install a newer uv'
    uv_send app
    on box -u nosudo 'echo "required-version = \">=99\"" >>app/pyproject.toml'
    refused 'Required uv version `>=99`' 'Install that version of uv'

    uv_send app
    steps 'uv: {project: ~/app, extras: gpu}'
    applies ok
}

@test "a lock with its author's own settings is not stale, and uv outlasts a deleted environment" {
    start leaf
    UV_RESOLUTION=lowest UV_EXCLUDE_NEWER=P7D uv_lock app
    grep -q '^exclude-newer-span' app/uv.lock
    uv_send app
    steps 'uv: ~/app'
    applies changed
    assert_equal "$(over_ssh run-leaf)" 1.0
    on box -u nosudo 'echo "resolution = \"highest\"" >>app/pyproject.toml'
    refused 'uv.lock is stale' 'Run `uv lock`'
    over_ssh 'rm -r app/.venv'
    over_ssh 'uv --version'
}

@test "a full disk leaves the environment as it was" {
    host_start box tools
    on box 'mkdir "$1"; mount -t tmpfs -o size=2m,uid="$(id -u nosudo)" none "$1"' "$PROJECT"
    PYTHONPATH=$LAB_SOURCE /usr/bin/python3 -B -c 'import pathlib, wheels
wheels.publish(pathlib.Path("served/simple"), "leaf", "3.0", files={"leaf/large": "x" * 3000000})'
    uv_project app 'leaf==1.0'
    uv_send app
    steps 'uv: ~/app'
    applies changed
    uv_project app 'leaf==3.0'
    uv_send app
    refused 'the disk is full' 'Free some space'
    assert_equal "$(over_ssh run-leaf)" 1.0
    on box 'mount -o remount,size=8m "$1"' "$PROJECT"
    applies changed
    assert_equal "$(over_ssh run-leaf)" 3.0
}

@test "an install that was killed is repaired" {
    start 'leaf==1.0'
    steps 'uv: ~/app'
    applies changed
    PYTHONPATH=$LAB_SOURCE /usr/bin/python3 -B -c 'import pathlib, wheels
wheels.publish(pathlib.Path("served/simple"), "other", "1.0")'
    uv_project app other
    uv_send app
    # This uv dies with its callers, where it has half removed one package and half written another.
    on box -u nosudo 'mv "$1" "$1.real"; cat >"$1"; chmod 755 "$1"' "$TOOL" <<END
#!/bin/sh
"$TOOL.real" "\$@" || exit
[ "\$2" = --frozen ] || exit 0
rm -r $SITE/leaf-1.0.dist-info $SITE/other-1.0.dist-info/INSTALLER $SITE/other-1.0.dist-info/RECORD
: >$SITE/other/__init__.py.part && mv $SITE/other/__init__.py.part $SITE/other/__init__.py
: >$SITE/other/.tmpA1b2C3
kill -9 0
END
    apply
    assert_status 1
    on box 'mv "$1.real" "$1"' "$TOOL"
    plan
    assert_output_has 'repair an install that did not finish'
    applies changed
    assert_equal "$(over_ssh 'run-other; ls -A app')" $'1.0\n.venv\npyproject.toml\nuv.lock'
    over_ssh "test ! -e $SITE/leaf && test ! -e $SITE/other/.tmpA1b2C3"
    uv_agrees app
    applies ok
}

@test "a project with no lock is solved with a warning, and gets no lock" {
    start leaf
    on box -u nosudo 'rm app/uv.lock; mv app "$1"' "my app's"
    steps "uv: {project: ~/my app's, extras: cpu}"
    applies changed
    assert_output_has "/my app's has no uv.lock"
    applies ok
    on box -u nosudo 'sed -i "s/\"leaf\",/\"leaf\", \"spare\"/" my*/pyproject.toml'
    applies changed
    on box -u nosudo 'rm my*/.venv/lib/*/site-packages/spare/__init__.py'
    applies changed
    assert_equal "$(over_ssh 'run-spare; run-torch; ls -A my*')" $'1.0\n2.3.0\n.venv\npyproject.toml'
}

@test "an extension is built against the environment's torch, and again when that changes" {
    uv_publish_extension
    start extension
    steps 'uv: {project: ~/app, extras: gpu}'
    applies changed
    applies ok
    steps 'uv: {project: ~/app, extras: gpu, groups: docs}'
    applies changed
    assert_equal "$(over_ssh 'cat builds')" 1.9.0+cu111
    steps 'uv: {project: ~/app, extras: cpu}'
    applies changed
    assert_equal "$(over_ssh 'cat builds')" $'1.9.0+cu111\n2.3.0'

    # uv's cache now has the build for the other torch.
    UV_TABLE='no-build-isolation-package = ["extension"]' uv_project second extension
    uv_send second
    steps 'uv: {project: ~/second, extras: gpu}'
    applies changed
    over_ssh 'rm -r second/.venv'
    applies changed
    assert_equal "$(over_ssh 'cat builds')" $'1.9.0+cu111\n2.3.0\n1.9.0+cu111'
}

@test "a project's own settings for builds give one build for each torch" {
    uv_publish_extension
    host_start box tools
    local table
    for table in 'no-build-isolation = true' 'extra-build-dependencies.extension = [{requirement = "torch", match-runtime = true}]'; do
        over_ssh 'rm -rf app builds .cache'
        UV_TABLE=$table uv_project app extension
        uv_send app
        steps 'uv: {project: ~/app, extras: gpu}'
        applies changed
        steps 'uv: {project: ~/app, extras: cpu}'
        applies changed
        assert_equal "$(over_ssh 'cat builds')" $'1.9.0+cu111\n2.3.0'
    done
}

@test "members of a workspace share its environment" {
    host_start box tools
    local name
    for name in leaf spare numpy; do
        mkdir -p "app/parts/with-$name"
        printf '[project]\nname = "with-%s"\nversion = "1"\ndependencies = ["%s"]\n' "$name" "$name" >"app/parts/with-$name/pyproject.toml"
    done
    mv app/parts/with-numpy .
    UV_TABLE=$'[tool.uv.workspace]\nmembers = [\n  "parts/*", # all of them\n]' uv_project app
    uv_send app
    steps 'uv: ~/app/parts/with-leaf' 'uv: ~/app/parts/with-spare' '{run: run-leaf >~/seen, in: with-leaf}'
    applies 'changed changed changed'
    applies 'ok ok ok'
    assert_equal "$(over_ssh 'cat seen; run-spare; echo "$VIRTUAL_ENV"')" $'2.0\n1.0\n'"$PROJECT/.venv"

    steps 'uv: {project: ~/app, args: [--all-packages]}'
    applies ok
    mv with-numpy app/parts
    uv_send app
    refused 'uv.lock is stale' 'Run `uv lock`'
}

@test "a local package is followed when it is edited, and when its real path changes" {
    host_start box tools
    # The lock has a name with a backslash in single quotes.
    local package='one/e\x'
    mkdir -p "$package"
    cp "$LAB_SOURCE/wheels.py" "$package"
    printf '%s\n' 'import os, wheels' 'def build_editable(directory, *rest, **options):' \
        '    return wheels.write_wheel(directory, "near", "1", files={"near.pth": os.getcwd()})' >"$package/backend.py"
    printf '%s\n' '[project]' 'name = "near"' 'version = "1"' \
        '[build-system]' 'requires = []' 'build-backend = "backend"' 'backend-path = ["."]' >"$package/pyproject.toml"
    UV_TABLE="sources.near = {path = '../e\\x', editable = true}" uv_project one/app near leaf
    uv_send one
    over_ssh 'ln -s one/app app'
    steps 'uv: ~/app'
    applies changed
    over_ssh "echo '# edited' >>'$package/pyproject.toml'"
    applies changed
    uv_agrees app

    over_ssh 'mv one two; ln -sfn two/app app'
    applies changed
    assert_equal "$(over_ssh 'python -c "import backend; print(backend.__file__)"')" '/home/nosudo/two/e\x/backend.py'
    applies ok
}

@test "a project that was copied or moved runs its own programs, also on a host without cksum" {
    start app
    on box 'rm /usr/bin/cksum'
    steps 'uv: ~/app'
    applies changed
    over_ssh 'uv pip install --quiet --directory app spare; cp -a app "a copy"'
    steps 'uv: ~/a copy'
    applies changed
    [[ $(events warning .message) == *"made in $PROJECT/.venv"* ]] || fail_with_output 'expected a warning'
    over_ssh 'rm -r app'
    assert_equal "$(over_ssh 'run-leaf; python -c "import spare"')" 2.0
    applies ok

    over_ssh 'mv "a copy" moved'
    steps 'uv: ~/moved'
    applies changed
    assert_equal "$(over_ssh run-leaf)" 2.0
    uv_agrees moved
    over_ssh 'echo "# a comment" >>moved/pyproject.toml'
    applies ok
    assert_silent events warning .message

    # A copy from another computer, on top of the environment.
    over_ssh 'mkdir laptop; cp moved/pyproject.toml moved/uv.lock laptop; cd laptop; uv sync --quiet --frozen
        cd; cp -a --remove-destination laptop/.venv moved; rm -r laptop; ! run-leaf'
    applies changed
    assert_equal "$(over_ssh run-leaf)" 2.0
    uv_agrees moved
    applies ok
}

@test "a bare host gets uv from a checked release, and Python from conda-forge" {
    conda_host_start box
    uv_project app leaf
    echo 3.11 >app/.python-version
    uv_send app
    local file
    file=uv-$(uname -m)-unknown-linux-musl
    mkdir -p served/uv "$file"
    cp "$UV" "$file"
    tar -cf "served/uv/$file.tar.gz" "$file"
    printf '%064d\n' 0 >"served/uv/$file.tar.gz.sha256"
    PATH=${PATH#"${UV%/*}":}
    steps 'uv: ~/app'
    apply
    assert_status 1
    assert_output_has SHA-256
    over_ssh "test ! -e $TOOL"

    (cd served/uv && sha256sum "$file.tar.gz" >"$file.tar.gz.sha256")
    applies changed
    assert_equal "$(over_ssh 'cd app; uv run run-leaf')" 2.0
    applies ok
}

@test "the host's own uv is used if it is new enough, whatever its variables say" {
    start leaf
    on box 'printf "#!/bin/sh\ntouch /tmp/started\necho uv 0.4.0\n" >/usr/local/bin/uv; chmod 755 /usr/local/bin/uv
        printf "%s\n" "UV_DEFAULT_INDEX=$1/mirror" UV_PROJECT_ENVIRONMENT=/tmp/elsewhere UV_FROZEN=1 >>/etc/environment' "$HTTP_URL"
    on box -u nosudo 'mkdir -p .local/bin; cat >.local/bin/uv; chmod 755 .local/bin/uv' <"$UV"
    steps 'uv: ~/app'
    plan
    assert_summary changed=1
    on box 'test ! -e /tmp/started'
    applies changed
    assert_equal "$(over_ssh 'run-leaf; readlink "$(command -v uv)"; echo "$UV_FROZEN"')" $'2.0\n/home/nosudo/.local/bin/uv\n1'
    over_ssh "test ! -e $TOOL && test ! -e /tmp/elsewhere"

    over_ssh 'mv .local/bin/uv uv-copy'
    steps 'uv: {project: ~/app, installer: "host:~/uv-copy"}'
    applies changed
    assert_equal "$(over_ssh 'readlink "$(command -v uv)"')" "$TOOL"
}

@test "pip adds packages beside the lock's and cannot replace them, and envboot's lock pins only those" {
    uv_publish_pip
    start 'leaf==1.0'
    steps 'uv: {project: ~/app, extras: gpu}' "pip: {packages: [app, likes-torch], index_url: $INDEX}"
    applies 'changed changed'
    applies 'ok ok'
    assert_equal "$(over_ssh 'run-app; run-leaf; run-torch')" $'1.0\n1.0\n1.9.0+cu111'
    run envboot lock -H "$(host_spec box nosudo)"
    assert_status 0
    assert_equal "$(jq -c '[.pins[][]]' envboot.lock)" '["app==1.0","likes-torch==1.0"]'

    uv_project app 'leaf==2.0'
    uv_send app
    applies 'changed ok' --locked
    applies 'ok ok' --locked
    assert_equal "$(over_ssh 'run-app; run-leaf')" $'1.0\n2.0'

    rm envboot.lock
    steps 'uv: {project: ~/app, extras: gpu}' "pip: {packages: [needs-new-torch], index_url: $INDEX}"
    apply
    assert_status 1
    assert_output_has 'pip finds a conflict'
    uv_agrees app --extra gpu
}

@test "cuda, debugger and vscode serve the environment, and pruning keeps debugpy" {
    start
    system_toolkit box 11.1
    PYTHONPATH=$LAB_SOURCE /usr/bin/python3 -B -c 'import pathlib, wheels
wheels.publish(pathlib.Path("served/simple"), "debugpy", "1.8.0")'
    export ENVBOOT_VSCODE_DOWNLOAD_URL=$HTTP_URL/status/404
    steps 'uv: {project: ~/app, extras: gpu, prune: true}' 'cuda: 11.1' 'vscode: {folder: ~/app}' \
        "{debugger: {workspace: ~/app, command: python train.py}, env: {PIP_INDEX_URL: $INDEX}}"
    applies 'changed changed changed changed'
    on box -u nosudo 'echo "# a comment" >>app/pyproject.toml'
    applies 'ok ok ok ok'
    assert_idle "$TOOL"
    over_ssh 'cd app; uv sync --quiet --locked --extra gpu'
    assert_equal "$(over_ssh 'python -c "import debugpy; print(debugpy.__version__)"; echo "$CUDA_HOME"')" $'1.8.0\n/usr/local/cuda-11.1'
    on box 'grep -qF "$1/.venv/bin/python" /home/nosudo/.vscode-server/data/Machine/settings.json' "$PROJECT"
}
