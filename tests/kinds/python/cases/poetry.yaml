# `poetry_state` prints what envboot's notes and the project's files show.

- case: a missing environment is made
  steps: &poetry [poetry: {project: ~/app, activate: false}]
  host: {replies: {python_env: &absent prefix /home/dev/app/.venv, poetry_state: inputs 1-1}}
  expect: {status: changed, changes: create the environment ~/app/.venv, actions: function}

- case: an environment that is as envboot left it starts no tool
  steps: *poetry
  host:
    replies: &made
      poetry_state: inputs 1-1
      python_env: |
        prefix /home/dev/app/.venv
        form venv
        python /home/dev/app/.venv/bin/python
        dist leaf-2.0.dist-info
        dist by_hand-1.0.dist-info
        done project 0 poetry-9e85bb0d28bf611b7b9f497eeb1da625 1-1 leaf-2.0.dist-info
  expect: {status: ok}

- case: a changed lock is followed
  steps: *poetry
  host: {replies: {<<: *made, poetry_state: inputs 2-1}}
  expect: {status: changed, changes: install what has changed in the project or its lock, actions: function}

- case: other extras start the tool
  steps: [poetry: {project: ~/app, extras: gpu}]
  host: {replies: *made}
  expect: {status: changed, changes: install whatever poetry finds missing, actions: function}

- case: a deleted file is found
  steps: *poetry
  host: {replies: {<<: *made, project_damage: "leaf-2.0.dist-info"}}
  expect: {status: changed, changes: ["repair leaf, which has lost a file"], actions: function}

- case: a project with no lock is solved again by --update, with a warning
  steps: *poetry
  options: --update
  host: {replies: {<<: *made, poetry_state: "inputs 1-1\nunlocked"}}
  expect: {status: changed, changes: solve again, actions: function, warnings: ~/app has no poetry.lock}

- case: a missing folder fails
  steps: *poetry
  host: &no_folder {replies: {python_env: *absent, poetry_state: no-folder}}
  expect: {status: failed, error: the host has no folder ~/app, hint: a `git` step}

- case: a project that an earlier step would bring is unknown
  steps: [directory: ~/app, poetry: ~/app]
  host: *no_folder
  expect: {status: changed unknown}

- case: a .venv that is no environment is left alone
  steps: *poetry
  host: {replies: {<<: *made, python_env: "prefix /home/dev/app/.venv\nform occupied"}}
  expect: {status: failed, error: is not an environment that poetry can use, hint: Move it away}

- case: an argument that would prune is refused
  steps: [poetry: {project: ~/app, args: [--sync]}]
  expect: {status: invalid, error: envboot does not pass --sync to poetry}

- case: extras in one word are refused
  steps: [poetry: {project: ~/app, extras: "gpu,docs"}]
  expect: {status: invalid, error: "'gpu,docs' is not a valid name"}

- case: the lock's torch is checked against the GPU
  steps: *poetry
  host:
    replies:
      python_env: *absent
      poetry_state: inputs 1-1
      cuda: "driver 580.82.07\nmodels 7.0, Tesla V100;"
      lock_excerpt /home/dev/app/poetry.lock: |
        [[package]]
        name = "torch"
        version = "2.12.0"
        groups = ["main"]
        [package.dependencies]
        nvidia-cudnn-cu13 = "9.20.0.48"
  expect: {status: failed, error: torch 2.12.0 for CUDA 13.0 does not support, hint: from PyTorch's index cu126}
