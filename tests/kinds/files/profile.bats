load ../../lab/lab
load ../../lab/box

setup() { lab_setup; }
teardown() { lab_teardown; }

write_profile() {
    recipe <<'END'
steps:
  - profile:
      env: {ODD: "it's $HOME \\ `id`\nline", CACHE: ~/cache}
      add_path: [~/first, /opt/sec ond]
      snippet: alias greet='echo hello'
  - run: {command: 'echo "$CACHE" >seen', creates: seen}
END
}

@test "a profile converges, and holds in every kind of shell" {
    host_start box tools
    write_profile
    assert_converges box dev 'sed -i 1,3d /home/dev/.bashrc' 'sed -i s/cache/x/ /home/dev/.config/envboot/profile.sh'
    assert_prints /home/dev/cache 'cat seen'
    local shell
    for shell in bash zsh fish; do
        on box "chsh -s /usr/bin/$shell dev"
        assert_equal "$(host_ssh box dev printenv ODD)" $'it\'s $HOME \\ `id`\nline'
        [[ $(host_ssh box dev printenv PATH) == '/home/dev/first:/opt/sec ond:'* ]]
        assert_equal "$(host_ssh box dev true 2>&1)" ''
    done
    assert_prints 1 'bash -lc "printenv PATH" | grep -o /home/dev/first | wc -l'
    assert_prints /home/dev/cache 'dash -lc "printenv CACHE"'
    for shell in bash 'bash -l' zsh; do
        assert_prints hello "echo greet | setsid $shell -i 2>/dev/null | grep -o hello"
    done
    assert_prints '' 'bash -lc alias'
}

@test "the hook goes into the login file that bash reads, and no other is made" {
    host_start box
    on box -u dev 'echo "export MINE=1" >.bash_login; cp .profile original'
    on box -u nosudo 'rm .profile .bashrc'
    write_profile
    on_box apply 'changed changed'
    assert_prints '1 /home/dev/cache' 'cmp .profile original; test ! -e .bash_profile; bash -lc "echo \$MINE \$CACHE"'
    BOX_USER=nosudo on_box apply 'changed changed'
    BOX_USER=nosudo assert_prints /home/nosudo/cache 'test ! -e .bash_profile; bash -lc "echo \$CACHE"'
}

# in_every_shell EXPECTED COMMAND: in terminals and for commands.
in_every_shell() {
    local shell
    for shell in 'bash -i' 'bash -il' 'bash -l' 'dash -l' zsh 'zsh -i' 'zsh -il' fish 'fish -il'; do
        assert_prints "$shell: $1" "echo \"$shell: \$(setsid $shell -c '$2' 2>/dev/null </dev/null | tail -n 1)\""
    done
}

@test "the recipe's values win over what the user's start-up files set, then or later" {
    host_start box tools
    on box -u dev 'mkdir -p .config/fish; echo "set -gx A image; set -gx PATH /image \$PATH" >.config/fish/config.fish
        echo "export A=image PATH=/image:\$PATH" | tee -a .bashrc .profile .zshenv .zprofile >more
        echo ". ~/more" >.zshrc; echo "declare MINE=kept; echo read >>~/reads" >>.bashrc'
    on box -u dev 'cat >show' <<<'echo "$A $PATH" | cut -d : -f 1,2'
    steps 'profile: {env: {A: recipe}, add_path: [/one, /two]}'
    assert_converges box dev 'echo "export A=later" >/home/dev/.zlogin; chown dev /home/dev/.zlogin'
    on box -u dev 'echo "export A=later" >>.bashrc'
    on_box apply ok
    in_every_shell 'recipe /one:/two' 'sh show'
    assert_prints 'kept 1' 'rm reads; setsid bash -il -c "echo \$MINE \$(wc -l <reads)" 2>/dev/null </dev/null'

    steps 'profile: {env: {A: recipe}, add_path: [/two, /one]}'
    on_box apply changed
    in_every_shell 'recipe /two:/one' 'sh show'
    on_box apply ok
}

@test "zsh gets the profile wherever ZDOTDIR puts its files" {
    host_start box tools
    on box 'echo "export ZDOTDIR=\$HOME/.config/zsh" >>/etc/zsh/zshenv; chsh -s /usr/bin/zsh dev'
    write_profile
    assert_converges box dev 'rm /home/dev/.config/zsh/.zshenv'
    assert_equal "$(host_ssh box dev printenv CACHE)" /home/dev/cache
    assert_prints hello 'echo greet | setsid zsh -i 2>/dev/null | grep -o hello'

    on box 'sed -i "\$d" /etc/zsh/zshenv; echo "ZDOTDIR=~/site" >/etc/zsh/site; echo "[ -r /etc/zsh/site ] &&. /etc/zsh/site" >>/etc/zsh/zshenv'
    on_box apply 'changed ok'
    assert_equal "$(host_ssh box dev 'echo "$ZDOTDIR $CACHE"')" '/home/dev/site /home/dev/cache'

    on box 'sed -i "\$d" /etc/zsh/zshenv'
    on box -u dev 'echo "ZDOTDIR=~/own" >>.zshenv; mkdir own; echo "export CACHE=own" >own/.zshrc'
    on_box apply 'changed ok'
    assert_prints /home/dev/cache 'setsid zsh -ic "printenv CACHE" 2>/dev/null </dev/null'
}

@test "a hook that only loads the profile stays until the user's file overrides a value" {
    host_start box
    steps 'profile: {env: {A: recipe}, snippet: echo snippet}'
    on_box apply changed
    on box -u dev 'rm .config/envboot/start.sh
        load() { echo "if [ -r \"\$HOME/.config/envboot/$1\" ]; then . \"\$HOME/.config/envboot/$1\"; fi"; }
        block() { echo "# BEGIN envboot: $1"; load "$1.sh"; echo "# END envboot: $1"; }
        { block profile; echo "# mine"; block interactive; } | tee .bashrc .profile >.zshenv
        block interactive >.zshrc'
    on_box apply ok
    on box -u dev 'echo "export A=mine" >>.bashrc; echo ". ~/.bashrc" >>.profile'
    on_box apply changed
    assert_prints $'snippet\nrecipe' 'setsid bash -ilc "printenv A" 2>/dev/null </dev/null'
    assert_prints 'export A=mine' 'tail -n 1 .bashrc'
}

@test "the values win in ash, in a strict bash, and in a fish whose files are elsewhere" {
    steps 'profile: {env: {A: recipe}}'
    host_start box busybox
    on box -u dev 'echo "export A=mine" >>.profile'
    on_box apply changed
    assert_prints recipe 'sh -lc "echo \$A"'
    host_stop box

    host_start box tools 'SetEnv XDG_CONFIG_HOME=/home/dev/xdg'
    on box -u dev 'mkdir -p xdg/fish; echo "set -gx A mine" >xdg/fish/config.fish
        printf "%s\n" "set -eu" "export A=mine" return >rc; ln -sf rc .bashrc'
    on_box apply changed
    assert_equal "$(host_ssh box dev printenv A 2>&1)" recipe
    assert_equal "$(echo 'printenv A' | host_ssh box dev fish 2>&1)" recipe
}
