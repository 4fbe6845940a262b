# Exchanges, stale facts, the lock, and several hosts.
load ../lab/lab
load ../lab/box

setup() { lab_setup; }
teardown() { lab_teardown; }

# The host logs all that its shell is sent. A request is a line that starts with the run's marker.
start_counting_box() {
    host_start box tools 'ForceCommand tee /tmp/sent-$USER | sh'
}

requests_of() {
    on box "grep -acE '^[0-9a-f]{24} ' /tmp/sent-$1"
}

many_steps() {
    local i
    echo 'steps:'
    for ((i = 0; i < $1; i++)); do
        echo "  - file: {path: ~/f$i, content: x}"
        echo "  - {line: {path: /etc/conf-$USER_NAME, line: l$i}, sudo: true}"
        echo "  - {directory: ~/$USER_NAME$i, sudo: nosudo}"
    done
}

@test "a run with nothing to do takes at most two exchanges, and one more for a password" {
    start_counting_box
    on box 'git init -q /srv/origin; git -C /srv/origin -c user.name=a -c user.email=a@b commit -qm a --allow-empty
        git config --system safe.directory "*"; tar -C /etc -cf /srv/a.tar passwd'
    mkdir www
    echo data >www/data
    http_start www
    export ENVBOOT_SUDO_PASSWORD=$LAB_SUDO_PASSWORD
    local limit=2
    for USER_NAME in dev pat; do
        many_steps 8 | recipe
        printf '  - %s\n' 'packages: git' 'git: {url: "file:///srv/origin", path: repo}' \
            "download: {url: $HTTP_URL/data, path: data}" 'archive: {source: "host:/srv/a.tar", path: unpacked}' \
            'profile: {env: {A: b}}' "run: {command: 'true', unless: 'true'}" 'run: {command: id, watch: f0}' \
            'link: {path: l, target: f0}' 'block: {path: b, content: x}' >>envboot.yaml
        envboot apply -q -H "$(host_spec box $USER_NAME)"
        run envboot apply --json -H "$(host_spec box $USER_NAME)"
        assert_summary ok=33 changed=0
        (($(requests_of $USER_NAME) >= 1 && $(requests_of $USER_NAME) <= limit))
        limit=3
    done
}

@test "a change costs one exchange, creations share theirs, and a thousand steps with nothing to do cost one" {
    start_counting_box
    {
        echo 'steps:'
        printf '  - directory: d%s\n' {1..40}
    } | recipe
    envboot apply -q -H "$(host_spec box dev)"
    assert_equal "$(requests_of dev)" 3
    sed 's/directory: \(.*\)/directory: {path: \1, mode: 700}/' envboot.yaml >modes.yaml
    envboot apply -q modes.yaml -H "$(host_spec box dev)"
    assert_equal "$(requests_of dev)" 41
    on box -u dev 'seq -f d%g 1000 | xargs mkdir -p'
    printf '  - directory: d%s\n' {41..1000} >>envboot.yaml
    envboot apply -q -H "$(host_spec box dev)"
    assert_equal "$(requests_of dev)" 1
}

@test "the check of sudo, a clone and an archive cost no exchanges of their own" {
    start_counting_box
    on box -u dev 'git init -q origin; git -C origin -c user.name=a -c user.email=a@b commit -qm a --allow-empty'
    tar -C /etc -cf a.tar passwd
    steps 'directory: a' 'archive: {source: a.tar, path: unpacked}' '{directory: /b, sudo: true}' \
        'git: {url: "file:///home/dev/origin", path: clone}'
    on_box apply 'changed changed changed changed'
    # How many looks the clone takes depends on the machine. An upload ends with no newline.
    assert_equal "$(on box 'grep -av "eb_call 0 eb_job_follow" /tmp/sent-dev | grep -ac "; eb_serve"')" 6
}

@test "no step acts on facts from before an earlier change" {
    host_start box
    on box -u dev 'touch late'
    steps 'run: echo made >conf; rm late' 'line: {path: conf, line: added}' 'directory: a' 'directory: b' \
        'directory: c' 'directory: d' 'run: {command: touch late, creates: late}'
    on_box plan 'changed unknown changed changed changed changed ok'
    on_box apply 'changed changed changed changed changed changed changed'
    assert_prints $'made\nadded' 'cat conf late'
}

@test "a step that was to create something is planned anew if an earlier one has put anything there" {
    host_start box busybox
    steps 'file: {path: a/b, content: x, mode: 600}' 'line: {path: a/c, line: one}' 'link: {path: l, target: a}' \
        'line: {path: l/c, line: two}' 'directory: d/e' 'directory: d' 'file: {path: f, content: x}' \
        'directory: f/g' 'directory: never'
    on_box apply 'changed changed changed changed changed ok changed failed'
    assert_output_has 'f is not a directory'
    assert_prints $'one\ntwo' 'cat a/c; test ! -e never'

    steps 'directory: h' '{directory: skipped, when: {os: none}}' '{directory: /i, sudo: true}' 'directory: /j' 'directory: never'
    on_box apply 'changed skipped changed failed'
    assert_output_has 'cannot make the directory /j'
    on box 'test -O /i -a ! -e /home/dev/never -a ! -e /home/dev/skipped'
}

@test "two applies to one host do not interleave, even as different users, and a plan does not wait" {
    host_start box
    recipe first.yaml <<'END'
steps:
  - run: echo a1 >>/tmp/order; chmod 666 /tmp/order; until [ -e /tmp/go ]; do sleep 0.1; done
  - run: echo a2 >>/tmp/order
END
    steps 'run: echo b >>/tmp/order'
    "$ENVBOOT" apply first.yaml -H "$(host_spec box root)" >first 2>&1 3>&- &
    local first=$!
    wait_until 60 on box 'test -e /tmp/order'
    on_box plan changed
    run envboot apply --json --lock-wait 0 -H "$(host_spec box dev)"
    assert_status 1
    assert_equal "$(events error .category)" lock
    assert_output_has 'of root'

    "$ENVBOOT" apply -H "$(host_spec box dev)" >second 2>&1 3>&- &
    local second=$!
    wait_until 60 grep -q waiting second
    on box 'touch /tmp/go'
    wait $first
    wait $second
    assert_prints $'a1\na2\nb' 'cat /tmp/order'
    wait_until 10 on box '! ls /tmp/.envboot-lock.*'
}

@test "the end of a command wakes its reader, who also does without a FIFO or timeout" {
    host_start box
    steps 'run: until [ -e /tmp/waits ]; do sleep 0.1; done; echo done >>/tmp/ends'
    # With no wake-up call, this would wait for a day.
    on box 'cd /usr/local/bin; printf "#!/bin/sh\ntouch /tmp/waits; shift\nexec /usr/bin/timeout 1d \"\$@\"\n" >timeout; chmod 755 timeout'
    on_box apply changed
    wait_until 60 on box '! find /home -type p | grep .'

    local program
    for program in timeout mkfifo; do
        on box 'cd /usr/local/bin; printf "#!/bin/sh\nexit 127\n" >"$1"; chmod 755 "$1"' "$program"
        steps "run: sleep 0.3; echo no $program >>/tmp/ends"
        on_box apply changed
    done
    assert_prints $'done\nno timeout\nno mkfifo' 'cat /tmp/ends'
}

@test "applies that start together each get their turn alone" {
    host_start box busybox
    steps "run: {command: 'mkdir busy; sleep 0.1; rmdir busy; echo x >>count', always: true}"
    local pids=() pid
    for _ in 1 2 3 4 5; do
        "$ENVBOOT" apply -q -H "$(host_spec box dev)" 3>&- &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
    assert_prints 5 'wc -l <count'
}

@test "a shell that a silent link left behind is evicted, but not that of a run that is alive" {
    host_start box
    relay_start box
    steps 'run: touch started; until [ -e go ]; do sleep 0.1; done' 'directory: next'
    "$ENVBOOT" apply -H "$(relay_spec box dev)" >log 2>&1 3>&- &
    local pid=$!
    wait_until 60 on box 'test -e /home/dev/started'
    relay_freeze box
    on box -u dev 'touch go'
    run envboot apply --lock-wait 0 -H "$(host_spec box dev)"
    assert_status 1
    kill -KILL $pid
    wait $pid || true
    on_box apply 'ok changed' --lock-wait 1m
}

@test "the ticket of a dead process is no lock" {
    host_start box
    on box 'touch /tmp/.envboot-lock.1.other-boot /tmp/.envboot-lock.99999.x /tmp/.envboot-lock.junk'
    steps 'directory: a'
    on_box apply changed --lock-wait 0
}

two_hosts() {
    host_start one
    host_start two
    recipe <<END
vars: {role: worker}
hosts:
  one: {address: "$(host_spec one dev)", vars: {role: head}}
  two: $(host_spec two dev)
steps:
END
    printf '  - %s\n' "$@" >>envboot.yaml
}

@test "hosts run at the same time, each with its own values" {
    two_hosts 'run: echo ${{ host.name }} ${{ host.index }} ${{ vars.role }} >me; until [ -e go ]; do sleep 0.1; done'
    "$ENVBOOT" apply >log 2>&1 3>&- &
    local pid=$!
    wait_until 60 on one 'grep -qx "one 0 head" /home/dev/me'
    wait_until 60 on two 'grep -qx "two 1 worker" /home/dev/me'
    on one 'touch /home/dev/go'
    on two 'touch /home/dev/go'
    wait $pid
}

@test "a host that fails stops, the others go on, and the exit status tells the worst" {
    two_hosts '{run: exit 7, when: {host: one}}' 'directory: a'
    run envboot apply --json -j 1 -H one -H two -H 127.0.0.1:1
    assert_status 1
    assert_equal "$(step_statuses one), $(step_statuses two)" 'failed, skipped changed'
    assert_summary changed=1 skipped=1 failed=1 unreachable=1
    run envboot apply --json -H two -H 127.0.0.1:1
    assert_status 3
}

@test "a once step is done by the first host, and its failure stops the others" {
    two_hosts '{run: touch shared, once: true}' '{run: exit 1, once: true}'
    run envboot apply --json
    assert_equal "$(step_statuses one), $(step_statuses two)" 'changed failed, skipped failed'
    on two 'test ! -e /home/dev/shared'
}

@test "a once step does not deadlock when two hosts are one machine" {
    host_start box
    relay_start box --delay 100
    steps '{run: touch shared, once: true}' 'directory: a'
    run envboot apply --json -H "slow=$(relay_spec box dev)" -H "fast=$(host_spec box root)"
    assert_equal "$(step_statuses slow), $(step_statuses fast)" 'changed changed, skipped changed'
}

@test "a plan does not fail on what an earlier command will put right" {
    host_start box
    on box 'mkdir -m 700 /data; su dev -c "mkdir ~/cache; touch ~/cache/a"'
    steps '{run: chmod 777 /data, sudo: true}' 'run: mv cache /data' 'link: {path: cache, target: /data/cache}' \
        'file: {path: /data/x, content: x}'
    on_box plan 'changed changed unknown unknown'
    on_box apply 'changed changed changed changed'
}

@test "--wait outlasts a host that is not up yet" {
    host_start box
    on box 'mv /home/dev/.ssh /home/dev/later'
    steps 'directory: a'
    "$ENVBOOT" apply -v --wait 2m -H "$(host_spec box dev)" >log 2>&1 3>&- &
    local pid=$!
    wait_until 60 grep -q 'not ready yet' log
    on box 'mv /home/dev/later /home/dev/.ssh'
    wait $pid
}

@test "a record of a later format is an error, not a reason to run again" {
    host_start box
    steps 'run: echo x >>count'
    on_box apply changed
    on box 'sed -i "s/^1 /2 /" /home/dev/.local/state/envboot/records/run-*'
    on_box apply failed
    assert_output_has 'A newer envboot'
}

@test "a broken GPU driver is not a host without GPUs" {
    host_start box
    steps "{file: {path: gpus, content: '\${{ host.gpus }} \${{ host.gpu_ids }}'}, when: {gpu: true}}"
    on_box apply skipped
    on box 'printf "#!/bin/sh\nseq 0 2\n" >/usr/bin/nvidia-smi; chmod +x /usr/bin/nvidia-smi'
    on_box apply changed
    assert_prints '3 0,1,2' 'cat gpus'
    on box 'printf "#!/bin/sh\necho Failed to initialize NVML; exit 18\n" >/usr/bin/nvidia-smi'
    on_box apply failed
    assert_output_has 'Failed to initialize NVML'
}
