# `pixi_state` prints what envboot's notes and the project's files show. uv.yaml has more of what
# the project kinds share.

- case: a missing environment is made
  steps: &pixi [pixi: {project: ~/app, activate: false}]
  host: {replies: {python_env: &absent prefix /home/dev/app/.pixi/envs/default, pixi_state: inputs 1-1}}
  expect: {status: changed, changes: create the environment ~/app/.pixi/envs/default, actions: function}

- case: each environment has a prefix of its own
  steps: [pixi: {project: ~/app, environment: gpu}]
  host: {replies: {python_env: prefix /home/dev/app/.pixi/envs/gpu, pixi_state: inputs 1-1}}
  expect: {status: changed, changes: create the environment ~/app/.pixi/envs/gpu, actions: function}

- case: an environment that is as envboot left it starts no tool
  steps: *pixi
  host:
    replies: &made
      pixi_state: inputs 1-1
      python_env: |
        prefix /home/dev/app/.pixi/envs/default
        form conda
        conda base-2.0-first.json
        done project 0 pixi-daee6d4cc16c07ef3298887f7e4b03e4 1-1 base-2.0-first.json
  expect: {status: ok}

- case: a changed lock is followed
  steps: *pixi
  host: {replies: {<<: *made, pixi_state: inputs 2-1}}
  expect: {status: changed, changes: install what has changed in the project or its lock, actions: function}

- case: other arguments start the tool
  steps: [pixi: {project: ~/app, args: [--skip, base]}]
  host: {replies: *made}
  expect: {status: changed, changes: install whatever pixi finds missing, actions: function}

- case: a replaced conda package is put back
  steps: *pixi
  host:
    replies:
      pixi_state: inputs 1-1
      python_env: |
        prefix /home/dev/app/.pixi/envs/default
        form conda
        conda base-1.0-first.json
        done project 0 pixi-daee6d4cc16c07ef3298887f7e4b03e4 1-1 base-2.0-first.json
  expect: {status: changed, changes: ["put back base 2.0, which was removed or replaced"], actions: function}

- case: a removed conda package and its Python metadata count as one
  steps: *pixi
  host:
    replies:
      pixi_state: inputs 1-1
      python_env: |
        prefix /home/dev/app/.pixi/envs/default
        form conda
        done project 0 pixi-daee6d4cc16c07ef3298887f7e4b03e4 1-1 base-2.0-first.json pytorch-2.9.1-cpu_0.json torch-2.9.1.dist-info
  expect: {status: changed, changes: ["put back base 2.0 and 1 more, which were removed or replaced"], actions: function}

- case: a folder with no manifest fails
  steps: *pixi
  host: {replies: {python_env: *absent, pixi_state: no-manifest}}
  expect: {status: failed, error: ~/app has no pyproject.toml or pixi.toml, hint: Correct `project`}

- case: a venv in the environment's place is left alone
  steps: *pixi
  host: {replies: {<<: *made, python_env: "prefix /home/dev/app/.pixi/envs/default\nform venv"}}
  expect: {status: failed, error: is not an environment that pixi can use, hint: Move it away}

- case: an argument that would choose other environments is refused
  steps: [pixi: {project: ~/app, args: [--all]}]
  expect: {status: invalid, error: envboot does not pass --all to pixi}

- case: a path is no environment
  steps: [pixi: {project: ~/app, environment: ../gpu}]
  expect: {status: invalid, error: "'../gpu' is not a valid environment name"}

- case: the lock's torch is checked against the GPU
  steps: *pixi
  host:
    replies:
      python_env: *absent
      pixi_state: inputs 1-1
      cuda: "driver 580.82.07\nmodels 7.0, Tesla V100;"
      lock_excerpt /home/dev/app/pixi.lock: |
        environments:
          default:
            packages:
              linux-64:
              - conda: https://conda.example.com/linux-64/pytorch-2.9.1-cuda130_mkl_py312_301.conda
  expect: {status: failed, error: conda's pytorch (CUDA 13.0) does not support, hint: CUDA 11.0 to 12.9}
