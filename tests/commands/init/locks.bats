# What `envboot init` makes of the projects of uv, pixi and Poetry.
# shellcheck disable=SC2016 # Backquotes in messages.
load ../../lab/lab
load init

# lock_with PACKAGE=VERSION...: as much of a uv.lock or a poetry.lock as init reads.
lock_with() {
    local package
    echo 'version = 1'
    for package; do
        printf '[[package]]\nname = "%s"\nversion = "%s"\n' "${package%=*}" "${package#*=}"
    done
}

# uv_project EXTRA=INDEX...: each extra takes torch from an index of its own, and all conflict.
uv_project() {
    local pair
    {
        printf '[project]\nname = "app"\nrequires-python = ">=3.10"\n[project.optional-dependencies]\n'
        printf '%s = ["torch"]\n' "${@%=*}"
        printf 'docs = ["sphinx"]\n[tool.uv]\nconflicts = [[%s]]\n' "$(printf '{extra = "%s"},' "${@%=*}")"
        for pair; do
            printf '[[tool.uv.sources.torch]]\nindex = "for-%s"\nextra = "%s"\n' "${pair%=*}" "${pair%=*}"
            printf '[[tool.uv.index]]\nname = "for-%s"\nurl = "https://wheels.example.com/%s"\n' "${pair%=*}" "${pair#*=}"
        done
    } >pyproject.toml
    lock_with torch=2.9.1 >uv.lock
    published_project
}

@test "uv: of conflicting extras the GPU's is chosen, by its index, and the CUDA that suits most" {
    echo 3.10 >.python-version
    uv_project cpu=cpu gpu=cu128
    assert_steps '{"uv":{"project":"~/app","extras":["gpu"]}}'
    assert_output_has 'python:     3.10, from .python-version'
    assert_output_has 'for CUDA 12.8'
    refute_output_has warning

    rm .python-version
    uv_project amd=rocm6.3 old=cu126 usual=cu128 new=cu130
    assert_steps '{"uv":{"project":"~/app","extras":["usual"],"python":3.12}}'

    uv_project left=a right=b
    assert_steps '{"uv":{"project":"~/app","python":3.12}}'
    assert_output_has 'left and right exclude each other, and init could not tell which to take'
    assert_output_has 'the recipe installs no torch, which only these name: the extra left; the extra right'
}

@test "uv: the README's options are followed, but not for a CPU, or into a conflict" {
    echo '    uv sync --extra cpu --extra docs --extra unknown --all-extras' >README.md
    uv_project cpu=cpu gpu=cu128
    assert_steps '{"uv":{"project":"~/app","extras":["gpu","docs"],"python":3.12}}'

    printf '[project]\nname = "app"\n[project.optional-dependencies]\nall = ["torch"]\n' >pyproject.toml
    echo 'uv sync --all-extras' >README.md
    assert_steps '{"uv":{"project":"~/app","extras":"all","python":3.12}}'
    echo 'uv sync --extra all' >README.md
    assert_steps '{"uv":{"project":"~/app","python":3.12,"args":["--extra=all"]}}'
}

@test "uv: the CPU's default group gives way to the GPU's" {
    cat >pyproject.toml <<'END'
project = {name = "app"}
dependency-groups = {cpu = ["torch"], cuda = ["torch"]}
tool.uv = {default-groups = ["cpu"], conflicts = [[{group = "cpu"}, {group = "cuda"}]]}
END
    published_project
    assert_steps '{"uv":{"project":"~/app","groups":["cuda"],"python":3.12,"args":["--no-group=cpu"]}}'
    assert_output_has 'the project has no uv.lock'
}

@test "uv: a lock beats its export, the Makefile gives options, and DeepSpeed gets torch's toolkit" {
    cat >pyproject.toml <<'END'
[project]
name = "app"
requires-python = "==3.11.*"
dependencies = ["torch==2.8.0", "deepspeed"]
[tool.uv]
sources.torch = [{index = "mac", marker = "sys_platform != 'linux'"}, {index = "gpu", marker = "sys_platform == 'linux'"}]
index = [{name = "mac", url = "https://wheels.example.com/cpu"}, {name = "gpu", url = "https://wheels.example.com/cu126/"}]
END
    printf 'setup:\n\t$(UV) sync --frozen --no-dev\n' >Makefile
    echo torch==2.8.0 >requirements.txt
    published_project
    lock_with torch=2.8.0+cu126 >uv.lock
    echo uv.lock >.gitignore
    assert_steps '{"uv":{"project":"~/app","python":3.11,"args":["--no-dev"]}}' '{"cuda":12.6}'
    assert_output_has 'requirements.txt, since uv.lock decides'
    assert_equal "$(written_steps | jq -r '.sync.include // empty')" uv.lock
}

@test "uv: a member of a workspace follows the lock at its root, and a broken file is named" {
    mkdir member
    echo 'project.name = "My_Member"' >member/pyproject.toml
    lock_with torch=2.9.1 my-member=1 >uv.lock
    echo 'source = {editable = "member"}' >>uv.lock
    published_project
    cd member
    printf '/out/\nwandb/\n' >.gitignore
    assert_steps '{"uv":{"project":"~/my-project/member","python":3.12}}'
    assert_equal "$(written_steps | head -n 1)" '{"sync":{"path":"~/my-project","source":"..","outputs":["/member/out/","wandb/"]}}'
    assert_output_has 'torch:      from ../uv.lock'
    assert_output_has 'starts in its root unless you add `--cwd member`'
    printf 'version = 1\n<<<<<<< HEAD\n' >uv.lock
    printf '[project]\nname = app\n' >pyproject.toml
    assert_steps '{"uv":{"project":"~/member","python":3.12}}'
    assert_output_has 'pyproject.toml is left out: line 2'
    assert_output_has 'uv.lock is left out: line 2'
}

@test "pixi: its lock serves the GPU beside Poetry's for a client, and the environment with CUDA is chosen" {
    echo 'project = {name = "client"}' >pyproject.toml
    lock_with requests=2 >poetry.lock
    echo 'version: 6' >pixi.lock
    cat >pixi.toml <<'END'
workspace.platforms = ["linux-64"]
feature.core = {system-requirements.cuda = "13.0", pypi-dependencies.torch = "*"}
feature.lint.dependencies.ruff = "*"
[environments]
big = ["core", "lint"]
train = {features = ["core"]}
END
    published_project
    assert_steps '{"pixi":{"project":"~/app","environment":"train"}}'
    assert_output_has 'poetry.lock, since pixi.lock decides'
    assert_output_has 'the environments default, big'
    refute_output_has warning
    echo 'default = ["core", "lint"]' >>pixi.toml
    assert_steps '{"pixi":{"project":"~/app"}}'
}

@test "pixi: a workspace in pyproject.toml that lacks CUDA, or Linux, gets a warning" {
    printf '[tool.pixi]\nworkspace.platforms = ["linux-64"]\ndependencies.pytorch = "*"\n' >pyproject.toml
    published_project
    assert_steps '{"pixi":{"project":"~/app"}}'
    assert_output_has 'asks for no CUDA, so its torch may be for the CPU'
    sed -i s/linux-64/osx-arm64/ pyproject.toml
    init_and_validate
    assert_output_has 'has no Linux platform'
}

@test "Poetry: with no lock and no torch both are said, and a marker ties an extra to its source" {
    printf '[tool.poetry]\nname = "app"\n[tool.poetry.dependencies]\npython = ">=3.9 <3.12"\n' >pyproject.toml
    published_project
    assert_steps '{"poetry":{"project":"~/app","python":3.11}}'
    assert_output_has 'the project has no poetry.lock'
    assert_output_has 'no file names torch'

    cat >>pyproject.toml <<'END'
torch = [
  {version = "^2", source = "a", optional = true, markers = "extra == 'small' and extra != 'big'"},
  {version = "^2", source = "b", optional = true, markers = "extra == 'big' and extra != 'small'"},
]
[tool.poetry.extras]
small = ["torch"]
big = ["torch"]
[[tool.poetry.source]]
name = "a"
url = "https://wheels.example.com/cpu"
[[tool.poetry.source]]
name = "b"
url = "https://wheels.example.com/cu124"
[tool.poetry.group.plots.dependencies]
matplotlib = "*"
END
    echo 'poetry install --with plots' >README.md
    lock_with torch=2.5.1 | tee uv.lock >poetry.lock
    published_project
    assert_steps '{"poetry":{"project":"~/app","extras":["big"],"groups":["plots"],"python":3.11}}'
    assert_output_has 'for CUDA 12.4'
    refute_output_has warning
}
