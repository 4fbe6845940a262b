# `python_env` describes an environment in lines of KEY VALUE.

- case: only what is missing or of another version is named
  steps: [{pip: [Requests, numpy>=2, rich], in: ~/venv}]
  host: &venv
    replies: &listing
      python_env: |
        prefix /home/dev/venv
        form venv
        python /home/dev/venv/bin/python
        dist requests-2.32.3.dist-info
        dist numpy-1.26.4.dist-info
        dist torch-2.5.1.dist-info
        torch torch-2.5.1.dist-info:cpu
  expect: {status: changed, changes: "install numpy>=2, rich", actions: function}

- case: requirements that are met start no pip, also from a file that includes another
  steps: [{pip: {requirements: requirements.txt}, in: ~/venv}]
  controller: {files: {requirements.txt: "-r base.txt\nrequests~=2.32\n", base.txt: "numpy<2\n"}}
  host: *venv
  expect: {status: ok}

- case: an included file on the host counts too
  steps: [{pip: {requirements: "host:~/app/requirements.txt"}, in: ~/venv}]
  host: {replies: *listing, files: {~/app/requirements.txt: "-r base.txt\n", ~/app/base.txt: "rich\n"}}
  expect: {status: changed, changes: install rich, actions: function}

- case: extras cannot be told from the listing, so pip is asked
  steps: [{pip: "requests[socks]", in: ~/venv}]
  host: *venv
  expect: {status: changed, changes: install whatever pip finds missing, actions: function}

- case: a dependency that was removed by hand is put back
  steps: [{pip: requests, in: ~/venv}]
  host:
    replies:
      python_env: |
        prefix /home/dev/venv
        form venv
        python /home/dev/venv/bin/python
        dist requests-2.32.3.dist-info
        lost-dist idna-3.7.dist-info
  expect:
    status: changed
    changes: put back what is needed, since idna 3.7 was removed or replaced
    actions: function

- case: all removed dependencies are counted
  steps: [{pip: requests, in: ~/venv}]
  host:
    replies:
      python_env: |
        prefix /home/dev/venv
        form venv
        python /home/dev/venv/bin/python
        dist requests-2.32.3.dist-info
        lost-dist idna-3.7.dist-info
        lost-dist urllib3-2.2.2.dist-info
  expect:
    status: changed
    changes: put back what is needed, since idna 3.7 and 1 more were removed or replaced
    actions: function

- case: a torch for another CUDA than the index's is kept, with a warning
  steps: [{pip: {packages: torch, index_url: "https://wheels.example.test/cu124"}, in: ~/venv}]
  host: *venv
  expect: {status: ok, warnings: the installed torch (for cpu) is kept, hint: torch==VERSION+cu124}

- case: a checkout that was never built is built
  steps: [&checkout {pip: {editable: ~/app}, in: ~/venv}]
  host: {replies: {<<: *listing, python_sources edit:/home/dev/app: [1111], toolkit: ""}}
  expect: {status: changed, changes: build ~/app, actions: function}

- case: a missing checkout is an error
  steps: [*checkout]
  host: &no_checkout {replies: {<<: *listing, python_sources: [missing], toolkit: ""}}
  expect: {status: failed, error: there is no /home/dev/app on the host}

- case: a checkout that an earlier step makes is unknown
  steps: [directory: app, *checkout]
  host: *no_checkout
  expect: {status: changed unknown}

- case: a Python that the system manages is left alone
  steps: [pip: rich]
  host: {replies: {python_env: "prefix /usr\nform system\npython /usr/bin/python3\nflag managed\n"}}
  expect: {status: failed, error: is externally managed, hint: Put a `venv` or `conda` step above}

- case: an environment that does not exist is an error
  steps: [{pip: rich, in: trian}]
  host: {replies: {python_env trian: prefix /home/dev/micromamba/envs/trian}}
  expect: {status: failed, error: no conda environment or venv 'trian'}

- case: "`-e .` in an included file is the project of the file that the step names"
  steps: [&nested {pip: {requirements: "host:app/requirements.txt"}, in: ~/venv}]
  host:
    files: &nested_files {~/app/requirements.txt: -r requirements/dev.txt, ~/app/requirements/dev.txt: -e .}
    replies:
      <<: *listing
      toolkit: ""
      python_sources edit:/home/dev/app/requirements edit:/home/dev/app edit:/home/dev: [no-project, 1111, no-project]
  expect: {status: changed, changes: build ~/app, actions: function}

- case: a project beside the included file comes first
  steps: [*nested]
  host: {files: *nested_files, replies: {<<: *listing, toolkit: "", python_sources: [2222, 1111, no-project]}}
  expect: {status: changed, changes: build ~/app/requirements, actions: function}

- case: with `cwd`, paths start there alone, also in a file on the controller
  steps: [{pip: {requirements: requirements.txt, cwd: app}, in: ~/venv}]
  controller: {files: {requirements.txt: '-e "./my proj[x]"'}}
  host: {replies: {<<: *listing, toolkit: "", python_sources: [1111]}}
  expect: {status: changed, changes: build ~/app/my proj, actions: function}

- case: a directory with no project suggests `cwd`
  steps: [*checkout]
  host: {replies: {<<: *listing, toolkit: "", python_sources: [no-project]}}
  expect: {status: failed, error: has neither pyproject.toml nor setup.py, hint: "`cwd`"}

- case: a variable of the host may name a file there
  steps: [&variable {pip: {requirements: requirements.txt}, in: ~/venv}]
  controller: &variable_file {files: {requirements.txt: "-r ${REQ}", more.txt: rich}}
  host: {files: {/srv/more.txt: tqdm}, replies: {<<: *listing, pip_variable REQ: /srv/more.txt}}
  expect: {status: changed, changes: install tqdm, actions: function}

- case: a variable of the host may not choose a file on the controller, which no digest would cover
  steps: [*variable]
  controller: *variable_file
  host: {replies: {<<: *listing, pip_variable REQ: more.txt}}
  expect: {status: failed, error: a variable of the host chooses a file, hint: step's `env`}

- case: a line that envboot cannot read is left to pip
  steps: [*variable]
  controller: {files: {requirements.txt: "requests=2"}}
  host: *venv
  expect: {status: changed, changes: install whatever pip finds missing, actions: function}

- case: a file that includes itself is refused
  steps: [*variable]
  controller: {files: {requirements.txt: -r requirements.txt}}
  expect: {status: invalid, error: include each other in a cycle}

- case: packages that pip changed and nobody checked are checked by the last step
  steps: [{pip: requests, in: ~/venv}, {pip: requests, in: ~/venv}]
  host:
    replies:
      python_env: |
        prefix /home/dev/venv
        form venv
        python /home/dev/venv/bin/python
        dist requests-2.32.3.dist-info
        unchecked requests
  expect: {status: ok changed, changes: check that the installed packages agree, actions: function}

- case: the default index's torch needs its driver
  steps: [{pip: torch==2.11.0, in: /v}]
  host:
    replies: &a100
      python_env: "prefix /v\nform venv\npython /v/bin/python\n"
      cuda: "driver 550.54.15\nmodels 8.0, A100;"
  expect:
    status: failed
    error: torch 2.11.0 for CUDA 13.0 needs driver 580 or newer, but the host has 550.54.15
    hint: torch 2.11.0 from PyTorch's index cu128 or cu126

- case: a torch with no pin can only be guessed at
  steps: [{pip: torch, in: /v}]
  host: {replies: *a100}
  expect: {status: changed, changes: install torch, actions: function, warnings: torch is not pinned}

- case: an index of the host's own may have any build of torch
  steps: [{pip: torch==2.11.0, in: /v}]
  host: {replies: {<<: *a100, cuda: "driver 550.54.15\nmodels 8.0, A100;\nindex own"}}
  expect: {status: changed, changes: install torch==2.11.0, actions: function}

- case: a torch that is there does not stop other packages
  steps: [{pip: [torch==2.11.0, leaf], in: /v}]
  host: {replies: {<<: *a100, python_env: "prefix /v\nform venv\npython /v/bin/python\ndist torch-2.11.0.dist-info"}}
  expect: {status: changed, changes: install leaf, actions: function}

- case: a later step's missing file is no failure of the check for the GPU
  steps: [{pip: leaf, in: /v}, {pip: {requirements: "host:/app/requirements.txt"}, in: /v}]
  host: {replies: *a100}
  expect: {status: changed unknown}

- case: another version of the image's torch is refused before pip runs
  steps: [&image {python: {path: /venv/main, activate: false}}, {pip: torch<2, in: /venv/main}]
  host: &adopted
    replies:
      python_env image:/venv/main: |
        prefix /home/dev/.local/share/envboot/adopted-1/venv/main/bin/python
        flag image
        flag adopted
        form venv
        python /venv/main/bin/python
        image torch-2.8.0.dist-info
        dist torch-2.8.0.dist-info
  expect: {status: changed failed, error: "pip would replace the image's torch 2.8.0: the step asks for torch<2", hint: "`venv` step"}

- case: a wheel's URL may not replace the image's torch, even at the same version
  steps: [*image, pip: "https://wheels.example.com/torch-2.8.0-py3-none-any.whl"]
  host:
    replies:
      toolkit: ""
      python_env: "prefix /p\nflag image\nflag adopted\nform venv\npython /venv/main/bin/python\nimage torch-2.8.0.dist-info\ndist torch-2.8.0.dist-info\n"
  expect: {status: changed failed, error: "pip would replace the image's torch 2.8.0"}

- case: a forced reinstall would reach the image's packages
  steps: [*image, pip: {packages: app, args: --force-reinstall}]
  host: *adopted
  expect: {status: changed failed, error: pip would replace those dependencies that the image has, hint: --no-deps}

- case: a package that a venv has from the system counts
  steps: [{pip: torch>=2, in: ~/venv}]
  host: {replies: {python_env: "prefix /home/dev/venv\nform venv\ninherited torch-2.8.0.egg-info\n"}}
  expect: {status: ok}
