# Real Poetry from conda-forge: the cases that are too slow for tests/kinds/python/poetry.bats.
# shellcheck disable=SC2016 # The host's shell expands these.

load ../lab/lab
load ../lab/python
load ../lab/editor
load ../lab/uv
load ../lab/poetry

BATS_TEST_TIMEOUT=1800
PROJECT=/home/nosudo/app
SITE=$PROJECT/.venv/lib/python3.11/site-packages

setup() {
    lab_setup
    conda_setup
    index_start
    poetry_setup
}
teardown() { lab_teardown; }

# use_poetry VERSION: the one that locks, and that poetry_host_start gives the host.
use_poetry() {
    LENT_POETRY=$(lent_environment poetry "poetry=$1" python=3.11)
}

@test "a lock of Poetry 1 is followed, by a newer Poetry than the host's" {
    use_poetry 1.8
    poetry_host_start
    poetry_old_project app ^3.9 '<2'
    poetry_lock app
    uv_send app
    poetry_step 'extras: all'
    apply
    assert_status 1
    assert_output_has 'Poetry cannot install /home/nosudo/app itself'
    assert_output_has 'args: [--no-root]'
    over_ssh 'test ! -e app/.venv'

    poetry_step 'extras: all, args: [--no-root]'
    applies changed
    applies ok
    assert_equal "$(over_ssh 'run-leaf; run-spare; readlink "$(command -v poetry)"')" $'1.0\n1.0\n/home/nosudo/.local/share/envboot/tools/poetry/bin/poetry'
    on box 'cmp "$1/poetry.lock" -' "$PROJECT" <app/poetry.lock

    poetry_step 'groups: dosc, args: [--no-root]'
    poetry_refused 'Group(s) not found: dosc' 'Correct the name'
    poetry_step 'args: [--no-root]'
    over_ssh 'sed -i "s/^lock-version.*/lock-version = \"9.0\"/" app/poetry.lock'
    poetry_refused 'is too old for this project or its lock' 'Install a newer poetry'
    uv_send app
    over_ssh 'sed -i "1a requires-poetry = \">=99\"" app/pyproject.toml'
    poetry_refused 'requires Poetry >=99' 'Install a newer poetry'
}

@test "the oldest Poetry that is used repairs drift, and prunes only when told" {
    use_poetry 2.0
    poetry_host_start
    poetry_project app app
    uv_send app
    over_ssh '.local/bin/poetry config virtualenvs.create false; .local/bin/poetry config virtualenvs.in-project false'
    poetry_step 'extras: gpu, groups: all'
    assert_converges box nosudo "rm -r $SITE/leaf-2.0.dist-info" "rm $PROJECT/.venv/bin/python"
    over_ssh "pip install --quiet --index-url $INDEX leaf==1.0 spare"
    applies changed
    assert_equal "$(over_ssh 'run-leaf; run-spare; run-numpy; cd app; poetry run run-torch')" $'2.0\n1.0\n1.0\n1.9.0+cu111'
    poetry_step 'extras: gpu, prune: true'
    applies changed
    over_ssh 'test ! -e app/.venv/bin/run-spare && test ! -e app/.venv/bin/run-numpy'
    applies ok
}

@test "a project with no lock is solved with a warning, and gets the Python that it or the step asks for" {
    poetry_host_start
    poetry_old_project app '>=3.12,<3.14' '*'
    uv_send app
    poetry_step 'args: [--no-root]'
    applies changed
    assert_output_has 'app has no poetry.lock'
    applies ok
    assert_equal "$(over_ssh 'run-leaf; python -V | cut -d. -f2; ls -A app')" $'2.0\n12\n.venv\npyproject.toml'
    poetry_step 'python: 3.11, args: [--no-root]'
    poetry_refused 'is not allowed by the project (>=3.12,<3.14)' "the step's \`python\`"

    poetry_old_project app ^3.11 '<2'
    uv_send app
    applies changed
    assert_equal "$(over_ssh 'run-leaf; python -V | cut -d. -f2; ls -A app')" $'1.0\n11\n.venv\npyproject.toml'
    applies ok
}

@test "a full disk leaves the environment as it was" {
    poetry_host_start
    on box 'mkdir "$1"; mount -t tmpfs -o size=40m,uid="$(id -u nosudo)" none "$1"' "$PROJECT"
    PYTHONPATH=$LAB_SOURCE /usr/bin/python3 -B -c 'import pathlib, wheels
wheels.publish(pathlib.Path("served/simple"), "leaf", "3.0", files={"leaf/large": "x" * 45000000})'
    poetry_project app 'leaf==1.0'
    uv_send app
    poetry_step
    applies changed
    poetry_project app 'leaf==3.0'
    uv_send app
    poetry_refused 'the disk is full' 'Free some space'
    assert_equal "$(over_ssh 'run-leaf; train')" $'1.0\ntraining'
    on box 'mount -o remount,size=100m "$1"' "$PROJECT"
    applies changed
    assert_equal "$(over_ssh run-leaf)" 3.0
}

@test "cuda, pip, run, debugger and lock serve the environment" {
    poetry_host_start
    system_toolkit box 11.1
    uv_publish_extension 'open(os.path.expanduser("~/arch"), "w").write(os.environ["TORCH_CUDA_ARCH_LIST"])'
    poetry_project app 'leaf==1.0' extension
    uv_send app
    poetry_step
    poetry_refused 'extension needs torch to build' 'Choose an extra that has torch'
    cat >envboot.yaml <<END
steps:
  - cuda: {version: 11.1, arch: 8.0}
  - poetry: {project: ~/app, extras: gpu, prune: true}
  - pip: {packages: [app, likes-torch], index_url: $INDEX}
  - {debugger: {workspace: ~/app, command: python trainer.py}, env: {PIP_INDEX_URL: $INDEX}}
  - {run: train >~/seen, in: app}
END
    applies 'changed changed changed changed changed'
    applies 'ok ok ok ok ok'
    assert_equal "$(over_ssh 'run-app; run-leaf; python -c "import debugpy"; cat seen builds arch')" $'1.0\n1.0\ntraining\n1.9.0+cu111\n8.0'
    run envboot lock -H "$(host_spec box nosudo)"
    assert_status 0
    assert_equal "$(jq -c '[.pins[][]]' envboot.lock)" '["app==1.0","likes-torch==1.0"]'

    # Poetry's cache now has the build for the other torch.
    poetry_project second 'leaf==1.0' extension
    uv_send second
    echo 'steps: [{poetry: {project: ~/second, extras: cpu}, env: {TORCH_CUDA_ARCH_LIST: none}}]' >envboot.yaml
    rm envboot.lock
    applies changed
    over_ssh 'rm -r second/.venv'
    applies changed
    assert_equal "$(over_ssh 'cat builds')" $'1.9.0+cu111\n2.3.0'
}

@test "a torch that was copied over the lock's is replaced, and a package that the index has lost is named" {
    poetry_host_start
    poetry_project app leaf
    uv_send app
    poetry_step 'extras: gpu'
    applies changed
    on box -u nosudo 'cat >torch.zip; rm -r "$1/torch"; python3 -m zipfile -e torch.zip "$1"' \
        /home/nosudo/app/.venv/lib/python3.11/site-packages <served/simple/torch/torch-2.3.0-py3-none-any.whl
    applies changed
    assert_equal "$(over_ssh 'run-torch; cd app/.venv/lib/*/site-packages; echo torch-*')" $'1.9.0+cu111\ntorch-1.9.0+cu111.dist-info'
    poetry_agrees app --extras gpu
    applies ok

    over_ssh 'rm -r app/.venv .cache/pypoetry'
    rm -r served/simple/leaf
    poetry_refused 'Poetry cannot install leaf (2.0): its index has no file' 'run `poetry update leaf`'
}
