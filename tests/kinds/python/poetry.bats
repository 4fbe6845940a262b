# bats file_tags=long
# Real Poetry from conda-forge, against an index of wheels that the tests build. Each start of Poetry
# takes seconds, so the other cases are in tests/soak/poetry.bats.
# shellcheck disable=SC2016 # The host's shell expands these.

load ../../lab/lab
load ../../lab/python
load ../../lab/editor
load ../../lab/uv
load ../../lab/poetry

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

@test "a project converges with no Poetry, Python or root, and its lock decides" {
    conda_host_start box
    poetry_project app leaf
    uv_send app
    PYTHONPATH=$LAB_SOURCE /usr/bin/python3 -B -c 'import pathlib, wheels
wheels.publish(pathlib.Path("served/simple"), "leaf", "4.0")'
    poetry_step 'extras: gpu, groups: docs'
    assert_converges box nosudo "rm $SITE/torch/version.py"
    poetry_agrees app --extras gpu --with docs
    on box 'cmp "$1/poetry.lock" -' "$PROJECT" <app/poetry.lock
    assert_equal "$(over_ssh 'run-torch; run-leaf; train; python -c "import numpy, torch.version"')" $'1.9.0+cu111\n2.0\ntraining'
    assert_idle /home/nosudo/.local/share/envboot/tools/poetry/bin/poetry
    over_ssh "rm $SITE/trainer.pth"
    plan
    assert_output_has 'repair trainer, which has lost a file'
    over_ssh "rm $SITE/torch/version.py $SITE/torch/__init__.py"
    plan
    assert_output_has ' and 1 more, which have lost files'

    over_ssh 'mv app moved'
    sed -i 's|/app|/moved|' envboot.yaml
    applies changed
    assert_equal "$(over_ssh 'run-torch; run-leaf; train')" $'1.9.0+cu111\n2.0\ntraining'
}

@test "bad input names the cause and the remedy, and changes nothing" {
    poetry_host_start
    poetry_project app leaf
    uv_send app
    poetry_step 'extras: gup'
    poetry_refused 'Extra [gup] is not specified' 'Correct the name'
    poetry_step 'extras: all'
    poetry_refused '`cpu` and `gpu` exclude each other' 'Name only one'
    poetry_step 'extras: gpu'
    rm served/simple/leaf/*.whl
    poetry_refused 'Poetry cannot install leaf: 404 Client Error' 'run `poetry update leaf`'
    over_ssh 'sed -i "s/\"leaf\",/\"spare\",/" app/pyproject.toml'
    poetry_refused 'poetry.lock is stale' 'Run `poetry lock`'
}

@test "an extension is built against the project's torch, and an active environment is left alone" {
    poetry_host_start
    uv_publish_extension
    # Like flash-attn, it first imports another package that it does not list for its build.
    sed -i '1i import leaf' extension-1.0/backend.py
    tar -czf served/simple/extension/extension-1.0.tar.gz extension-1.0
    poetry_project app extension
    uv_send app
    local before
    over_ssh 'python3 -m venv --without-pip image'
    on box 'printf "%s=/home/nosudo/image\n" VIRTUAL_ENV CONDA_PREFIX >>/etc/environment'
    before=$(poetry_snapshot /home/nosudo/image)
    poetry_step 'extras: gpu, prune: true, activate: false'
    applies changed
    poetry_step 'extras: cpu, prune: true, activate: false'
    applies changed
    assert_equal "$(over_ssh 'cat builds; app/.venv/bin/run-extension; echo "$VIRTUAL_ENV"')" $'1.9.0+cu111\n2.3.0\n1.0\n/home/nosudo/image'
    assert_equal "$(poetry_snapshot /home/nosudo/image)" "$before"
}

@test "the Python to get is the oldest that the project allows, from 3.9 on" {
    local wanted bounds got
    while read -r wanted bounds; do
        printf '[project]\r\n%s\r\n' "$bounds" >pyproject.toml
        got=$(eb_project_pins=none sh -c '. "$1"; eb_poetry_wanted_python' sh "$LAB_REPOSITORY/src/kinds/python/scripts/poetry_python.sh")
        assert_equal "$bounds: $got" "$bounds: $wanted"
    done <<'END'
3.10 python = "^3.10"
3.9 python = '^3.7' # old
3.8 python = "~3.8"
3.8 python = ">=3.7,<3.9"
3.10 python="3.10.*"
3.10.12 python = "3.10.12"
3.11.4 requires-python = "==3.11.4"
3.10 requires-python = "<3.13, >= 3.10.2, != 3.11.0"
3.10 requires-python = "<3.11"
3.11 requires-python = "~=3.11"
3.10 python = "~3.10 || ~3.12"
3.12 name = "any"
END
}
