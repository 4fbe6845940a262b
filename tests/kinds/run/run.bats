load ../../lab/lab
load ../../lab/box

setup() {
    lab_setup
    host_start box
}
teardown() { lab_teardown; }

# Fails unless no process on the host has this in its command line.
refute_process() {
    on box '! grep -qsa "$1" /proc/[0-9]*/cmdline' "$1"
}

@test "with no guard a command runs once, and again when its text or env changes" {
    recipe <<'END'
vars: {word: a, note: x}
steps:
  - run: echo ${{ vars.word }}$NOTE >>log
    env: {NOTE: "${{ vars.note }}"}
  - run: echo twin >>twins
  - run: echo twin >>twins
END
    on_box apply 'changed changed changed'
    on_box apply 'ok ok ok'
    on_box apply 'changed ok ok' --var word=b
    on_box apply 'changed ok ok'
    on_box apply 'changed ok ok' --var 'note=y z'
    assert_prints $'ax\nbx\nax\nay z\ntwin\ntwin' 'cat log twins'
    sed -i 's/^steps:/&\n  - run: echo new/' envboot.yaml
    on_box apply 'changed ok ok ok' --var 'note=y z'
}

@test "going back to an earlier text runs it again, but steps that come and go around one do not" {
    local version
    for version in 1 2 1; do
        steps "run: echo $version >version"
        on_box apply changed
    done
    steps 'run: echo temporary' 'run: echo 1 >version'
    on_box apply 'changed ok'
    steps 'run: echo 1 >version'
    on_box apply ok
    steps 'run: {command: id, watch: version}' 'run: {command: id, watch: "*.py"}'
    on_box apply 'changed changed'
    assert_warns '*.py does not exist'
    on_box apply 'ok ok'
}

@test "a command's text is in no process's arguments, and it starts with no signal ignored" {
    steps "run: {command: 'grep SigIgn /proc/self/status >signals', unless: ': needle; grep -qs \"nee[d]le\" /proc/[0-9]*/cmdline'}"
    on_box apply changed
    assert_prints 0 'echo $((0x$(cut -f 2 signals) & 7))'
}

@test "a step's env may move HOME and PATH, and its ~ is the user's home" {
    steps "{run: 'echo \$HOME >/tmp/home', env: {HOME: ~/scratch, PATH: /nowhere}}"
    on_box apply changed
    on_box apply ok
    assert_prints /home/dev/scratch 'cat /tmp/home'
}

@test "the same command runs for each step that gives it, in any file and form" {
    echo 'steps: [run: echo x >>log]' >part.yaml
    steps 'include: part.yaml' 'include: part.yaml' 'run: {command: echo x >>log}'
    on_box apply 'changed changed changed'
    on_box apply 'ok ok ok'
}

@test "creates, unless and watch find drift" {
    on box -u dev 'mkdir src; echo 1 >src/main.c'
    steps 'run: {command: touch made, creates: made}' "run: {command: touch flag, unless: 'test -e flag'}" \
        "run: {command: 'echo built >>log; touch main.o', cwd: src, watch: .}"
    assert_converges box dev 'rm /home/dev/made' 'rm /home/dev/flag' 'echo 2 >/home/dev/src/main.c' \
        'ln -s /etc/hostname /home/dev/src/link'
    on box -u dev 'touch src/main.c; mkdir src/.git; echo x >src/.git/index'
    on_box apply 'ok ok ok'
    assert_prints 3 'wc -l <src/log'
}

@test "an always step runs each time, and is no drift" {
    steps "run: {command: 'echo x >>log', always: true}" "run: {command: touch flag, unless: 'test -e flag'}"
    run envboot plan --exit-code -H "$(host_spec box dev)"
    assert_status 4
    on_box apply 'changed changed'
    on_box apply 'changed ok'
    on_box plan 'changed ok' --exit-code
    assert_prints 2 'wc -l <log'
}

@test "a command stops at its first failure, and one that did not finish runs again" {
    steps "run: {command: 'touch half; test -e ready | cat; touch whole', creates: half}" 'directory: later'
    on_box apply failed
    assert_prints half 'ls'
    on box -u dev 'touch ready'
    on_box apply 'changed changed'
    on_box apply 'ok ok'
}

@test "a failure shows the host, the place, the command, the end of the output and a hint" {
    recipe <<'END'
steps:
  - directory: a
  - name: Build
    run: seq 1000 1100; nosuchprogram
END
    run envboot apply -q -H "box=$(host_spec box dev)"
    assert_status 1
    assert_output_has 'error: box: the command exited with status 127'
    assert_output_has '2 of 2, run Build, at envboot.yaml:3:5'
    assert_output_has 'seq 1000 1100; nosuchprogram'
    assert_output_has 'nosuchprogram: command not found'
    assert_output_has 'A program was not found'
    refute_output_has 1050
    assert_prints 1000 "head -n 1 $(sed -n 's/^ *log *\(.*\) on the host/\1/p' <<<"$output")"
}

@test "the cause of a failure is in the error's first line and in its excerpt, however much follows it" {
    steps "run: 'seq 9000; cat /nowhere || { seq 90000; exit 3; }'"
    on_box apply failed
    assert_equal "$(events error .message)" 'the command exited with status 3: cat: /nowhere: No such file or directory'
    assert_equal "$(events error .output | sed -n '1p;$p')" $'cat: /nowhere: No such file or directory\n90000'
}

@test "output is streamed while the command runs, without its control sequences" {
    recipe <<'END'
steps:
  - run: printf '\033]0;evil\a\033[31mfirst\n'; until [ -e go ]; do sleep 0.1; done; printf last
END
    "$ENVBOOT" apply -H "$(host_spec box dev)" >log 2>&1 3>&- &
    wait_until 60 grep -q '| first$' log
    on box -u dev 'touch go'
    wait $!
    grep -q '| last$' log
    run grep -c $'\033' log
    assert_equal "$output" 0
}

@test "megabytes of output arrive whole" {
    steps 'run: seq 400000'
    envboot apply -H "$(host_spec box dev)" >log
    sed -n 's/.*  | //p' log | cmp - <(seq 400000)
}

@test "a timeout ends all of the command's processes, even those that resist" {
    recipe <<'END'
steps:
  - run: (trap '' TERM; sleep 7001) & setsid sleep 7002 & touch started; sleep 7003
    sudo: true
    timeout: 3s
END
    on_box apply failed
    assert_equal "$(events error .category)" timeout
    refute_process '700[1-3]'
    steps "{run: {command: 'true', unless: sleep 7004}, timeout: 1s}"
    on_box plan failed
    refute_process '700[4]'
}

@test "the host enforces a timeout while the link is stalled, and lets the command save" {
    relay_start box
    recipe <<'END'
steps:
  - run: trap 'echo saving; touch /saved' TERM; touch /started; sleep 7008 || exit; touch /finished
    sudo: true
    timeout: 12s
END
    "$ENVBOOT" apply --json -H "$(relay_spec box dev)" >log 2>&1 3>&- &
    local pid=$!
    wait_until 60 on box 'test -e /started'
    relay_freeze box
    wait_until 60 on box 'test -e /saved'
    relay_cut box
    status=0
    wait $pid || status=$?
    output=$(<log)
    assert_status 1
    assert_equal "$(events error .category)" timeout
    assert_output_has '"saving"'
    on box 'test ! -e /finished'
    refute_process '700[8]'
}

@test "a shell is signalled before its command, also where /proc lists that first" {
    source "$LAB_REPOSITORY/src/shell/scripts/cancel.sh"
    # In the order of a glob. 101 has lost its parent.
    eb_process_table() { printf '%s\n' '100 99 98' '101 1 98' '50 1 50' '98 1 98' '99 98 98'; }
    local family
    eb_family 98
    assert_equal "$family" '99 100 101 '
}

@test "a command goes on after a hangup, and the next apply finds it done" {
    steps 'run: echo x >>count; until [ -e go ]; do sleep 0.1; done'
    "$ENVBOOT" apply -H "$(host_spec box dev)" >log 2>&1 3>&- &
    local pid=$!
    wait_until 60 on box 'test -e /home/dev/count'
    kill -HUP $pid
    wait $pid || true
    on box -u dev 'touch go'
    on_box apply ok
    assert_prints 1 'wc -l <count'
}

@test "a job is started and cancelled on BusyBox too" {
    host_start small busybox
    steps '{run: "echo up; sleep 7007", sudo: nosudo, timeout: 3s}'
    run envboot apply --json -H "$(host_spec small root)"
    assert_equal "$(events output .line | head -n 1) $(events error .category)" 'up timeout'
    on small '! grep -qs "700[7]" /proc/[0-9]*/cmdline'
}

@test "Ctrl-C ends the command, and exits with 130 after the summary" {
    steps 'run: sleep 7005 & touch started; wait'
    "$ENVBOOT" apply --json -H "$(host_spec box dev)" >log 2>&1 3>&- &
    local pid=$!
    wait_until 60 on box 'test -e /home/dev/started'
    kill -INT $pid
    status=0
    wait $pid || status=$?
    output=$(cat log)
    assert_status 130
    assert_equal "$(tail -n 1 log | jq -r .event)" summary
    refute_process '700[5]'
}

@test "retries run a failing step again, up to their number" {
    steps "{run: 'echo x >>tries; test \$(wc -l <tries) = 4', retries: 1}"
    on_box apply failed
    assert_warns 'retry 1 of 1'
    on_box apply changed
    assert_prints 4 'wc -l <tries'
}

@test "a daemon that a command starts holds neither the step nor the lock" {
    steps 'run: sleep 7006 &'
    on_box apply changed
    on_box apply ok --lock-wait 0
    on box 'grep -qsa "700[6]" /proc/[0-9]*/cmdline'
}

@test "a daemon's later output takes no room, and a noisy command does not fill a small home" {
    on box 'cp -a /home/dev /home/saved; mount -t tmpfs -o size=2m none /home/dev; cp -a /home/saved/. /home/dev'
    steps 'run: (until [ -e go ]; do sleep 0.1; done; seq 2000000; touch spoke; sleep 7009) &'
    on_box apply changed
    on box -u dev 'touch go'
    wait_until 60 on box 'test -e /home/dev/spoke'
    assert_prints '' 'test "$(df --output=used . | tail -n 1)" -lt 200'

    steps 'run: seq -f %0999g 5000; seq 50000 >made; false'
    on_box apply failed
    assert_prints 50000 'tail -n 1 made; test "$(df --output=avail . | tail -n 1)" -gt 200'
}

@test "a noisy command's log keeps only its end" {
    steps 'run: seq -f %0999.0f 20000; false'
    run envboot apply -q -H "$(host_spec box dev)"
    assert_status 1
    assert_prints 20000 'cd /home/dev/.local/state/envboot/job; test "$(cat log* | wc -c)" -lt 17000000; tail -n 1 log | sed "s/^0*//"'
}

@test "400 updates of a progress line are a few events" {
    steps "run: printf 'got %s\\r' \$(seq 400); echo"
    on_box apply changed
    (($(events output | wc -l) < 10))
    assert_equal "$(events output .line | tail -n 1)" 'got 400'
}

@test "a command survives a lost connection, and its output goes on where it stopped" {
    relay_start box
    steps 'run: echo before; echo x >>count; until [ -e go ]; do sleep 0.1; done; echo after' 'directory: next'
    "$ENVBOOT" apply -H "$(relay_spec box dev)" >log 2>&1 3>&- &
    local pid=$!
    wait_until 60 grep -q '| before' log
    relay_cut box
    wait_until 60 grep -q reconnects log
    on box -u dev 'touch go'
    wait $pid
    assert_equal "$(sed -n 's/.*  | //p' log)" $'before\nafter'
    assert_prints 1 'test -d next; wc -l <count'
}

@test "after the controller is killed, the next apply joins the command instead of starting another" {
    steps 'run: echo x >>count; echo working; until [ -e go ]; do sleep 0.1; done'
    "$ENVBOOT" apply -H "$(host_spec box dev)" >first 2>&1 3>&- &
    wait_until 60 grep -q '| working' first
    kill -KILL $!
    "$ENVBOOT" apply -H "$(host_spec box dev)" >second 2>&1 3>&- &
    local pid=$!
    wait_until 60 grep -q '| working' second
    on box -u dev 'touch go'
    wait $pid
    grep -q '1 ok, 0 changed' second
    assert_prints 1 'wc -l <count'
}
