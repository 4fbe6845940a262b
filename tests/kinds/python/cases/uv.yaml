# `uv_root` prints the root of the project's workspace, if it is in one. `uv_state` prints what
# envboot's notes and the project's files show, and `project_damage` the packages that have lost files.

- case: a missing environment is made
  steps: &uv [uv: {project: ~/app, activate: false}]
  host: {replies: {uv_root: "", python_env: &absent prefix /home/dev/app/.venv, uv_state: inputs 1-1}}
  expect: {status: changed, changes: create the environment ~/app/.venv, actions: function}

- case: an environment that is as envboot left it starts no tool
  steps: *uv
  host:
    replies: &made
      uv_root: ""
      uv_state: inputs 1-1
      python_env: |
        prefix /home/dev/app/.venv
        form venv
        python /home/dev/app/.venv/bin/python
        dist leaf-2.0.dist-info
        dist by_hand-1.0.dist-info
        done project 0 uv-daee6d4cc16c07ef3298887f7e4b03e4 1-1 leaf-2.0.dist-info
  expect: {status: ok}

- case: the environment is not listed if the notes show that nothing is to be done
  steps: *uv
  host:
    replies: &settled
      uv_root: ""
      uv_state: |
        input parts/one/pyproject.toml
        input .python-version
        inputs 1-1
        prefix /home/dev/app/.venv
        form venv
        done project 0 uv-daee6d4cc16c07ef3298887f7e4b03e4 1-1 leaf-2.0.dist-info
  expect: {status: ok}

- case: it is listed once a package has lost a file
  steps: *uv
  host:
    replies:
      <<: *settled
      project_damage: leaf-2.0.dist-info
      python_env: |
        prefix /home/dev/app/.venv
        form venv
        done project 0 uv-daee6d4cc16c07ef3298887f7e4b03e4 1-1 leaf-2.0.dist-info
  expect: {status: changed, changes: ["put back leaf 2.0, which was removed or replaced"], actions: function}

- case: a change to any file that decides what is installed makes the step unknown
  steps: [file: {path: ~/app/parts/one/pyproject.toml, content: new}, uv: {project: ~/app, activate: false}]
  host: {replies: *settled}
  expect: {status: changed unknown}

- case: a change to another file of the project does not
  steps: [file: {path: ~/app/train.py, content: new}, uv: {project: ~/app, activate: false}]
  host: {replies: *settled}
  expect: {status: changed ok}

- case: a changed lock is followed
  steps: *uv
  host: {replies: {<<: *made, uv_state: inputs 2-1}}
  expect: {status: changed, changes: install what has changed in the project or its lock, actions: function}

- case: other extras start the tool
  steps: [uv: {project: ~/app, extras: gpu}]
  host: {replies: *made}
  expect: {status: changed, changes: install whatever uv finds missing, actions: function}

- case: a deleted file is found
  steps: *uv
  host: {replies: {<<: *made, project_damage: "leaf-2.0.dist-info"}}
  expect: {status: changed, changes: ["repair leaf, which has lost a file"], actions: function}

- case: all packages that have lost files are counted
  steps: *uv
  host: {replies: {<<: *made, project_damage: "leaf-2.0.dist-info\ntwig-1.0.dist-info"}}
  expect: {status: changed, changes: ["repair leaf and 1 more, which have lost files"], actions: function}

- case: all removed packages are counted
  steps: *uv
  host:
    replies:
      <<: *made
      python_env: |
        prefix /home/dev/app/.venv
        form venv
        python /home/dev/app/.venv/bin/python
        dist leaf-2.0.dist-info
        done project 0 uv-daee6d4cc16c07ef3298887f7e4b03e4 1-1 bud-1.0.dist-info leaf-2.0.dist-info root-3.0.dist-info twig-1.0.dist-info
  expect: {status: changed, changes: ["put back bud 1.0 and 2 more, which were removed or replaced"], actions: function}

- case: a project with no lock is solved again by --update, with a warning
  steps: *uv
  options: --update
  host: {replies: {<<: *made, uv_state: "inputs 1-1\nunlocked"}}
  expect: {status: changed, changes: solve again, actions: function, warnings: ~/app has no uv.lock}

- case: a member's environment is that of its workspace
  steps: [uv: ~/app/parts/one]
  host: {replies: {uv_root: /home/dev/app, python_env: *absent, uv_state: inputs 1-1}}
  expect: {status: changed, changes: create the environment ~/app/.venv, actions: function}

- case: a missing folder fails
  steps: *uv
  host: &no_folder {replies: {uv_root: "", python_env: *absent, uv_state: no-folder}}
  expect: {status: failed, error: the host has no folder ~/app, hint: a `git` step}

- case: a project that an earlier step would bring is unknown
  steps: [directory: ~/app, uv: ~/app]
  host: *no_folder
  expect: {status: changed unknown}

- case: a .venv that is no environment is left alone
  steps: *uv
  host: {replies: {<<: *made, python_env: "prefix /home/dev/app/.venv\nform occupied"}}
  expect: {status: failed, error: 'is not an environment that uv can use: it has no pyvenv.cfg', hint: Move it away}

- case: an argument that would rewrite the lock is refused
  steps: [uv: {project: ~/app, args: [--upgrade]}]
  expect: {status: invalid, error: envboot does not pass --upgrade to uv}

- case: extras in one word are refused
  steps: [uv: {project: ~/app, extras: "gpu,docs"}]
  expect: {status: invalid, error: "'gpu,docs' is not a valid name"}

- case: the torch of the chosen extra is checked against the GPU
  steps: [uv: {project: ~/app, extras: gpu}]
  host: &rtx5090
    replies:
      uv_root: ""
      python_env: *absent
      uv_state: inputs 1-1
      cuda: "driver 580.82.07\nmodels 12.0, RTX 5090;"
      lock_excerpt: |
        [[package]]
        name = "app"
        source = { virtual = "." }
        [package.optional-dependencies]
        cpu = [{ name = "torch", version = "2.9.1+cpu" }]
        gpu = [{ name = "torch", version = "2.9.1+cu126" }]
        [[package]]
        name = "torch"
        version = "2.9.1+cpu"
        [[package]]
        name = "torch"
        version = "2.9.1+cu126"
  expect: &unfit {status: failed, error: torch 2.9.1 for CUDA 12.6 does not support, hint: cu130 or cu128}

- case: so is that of an extra in args
  steps: [uv: {project: ~/app, args: [--extra, gpu]}]
  host: *rtx5090
  expect: *unfit

- case: the torch of another extra is not
  steps: [uv: {project: ~/app, extras: cpu}]
  host: *rtx5090
  expect: {status: changed, changes: create *, actions: function}
