- case: a variable is written for sh and fish, and hooked in above the user's own lines
  steps: [&cache {profile: {env: {CACHE: ~/cache}}}]
  host: {files: {~/.bashrc: "return\n"}}
  expect:
    status: changed
    changes: [set CACHE, edit ~/.bashrc to load the profile, edit ~/.profile to load the profile, edit ~/.zshenv to load the profile]
    writes:
      ~/.config/envboot/profile.sh: "*\nexport CACHE=/home/dev/cache\n*"
      ~/.config/fish/conf.d/envboot.fish: "*\nset -gx CACHE '/home/dev/cache'\n*"
      ~/.bashrc: "# BEGIN envboot: profile\n*# END envboot: profile\nreturn\n"
      ~/.profile: &hook "*/.config/envboot/start.sh*"
      ~/.zshenv: *hook
      ~/.config/envboot/start.sh: "*/.config/envboot/profile.sh*"

- case: what it wrote is right
  steps: [*cache, *cache]
  expect: {status: changed ok}

- case: the hook goes into the login file that bash reads, and no other is made
  steps: [*cache]
  host: {files: {~/.bash_login: "export MINE=1\n", ~/.profile: ""}}
  expect:
    status: changed
    changes: [set CACHE, edit ~/.bashrc to load the profile, edit ~/.bash_login to load the profile, edit ~/.zshenv to load the profile]
    actions:
      - write_file */start.sh *
      - write_file /home/dev/.bashrc * 0644 *
      - write_file /home/dev/.bash_login *export MINE=1*
      - write_file /home/dev/.zshenv *
      - write_file */profile.sh * 0600 *
      - write_file */envboot.fish * 0600 *

- case: an edited value replaces the old one, and other entries stay
  steps: [profile: {env: {B: kept}}, profile: {env: {A: two}}]
  host:
    files:
      ~/.config/envboot/profile.sh: "# BEGIN envboot: variable A\nexport A=one\n# END envboot: variable A\n"
  expect:
    status: changed changed
    changes: set A
    writes:
      ~/.config/envboot/profile.sh: |
        # BEGIN envboot: variable A
        export A=two
        # END envboot: variable A
        # BEGIN envboot: variable B
        export B=kept
        # END envboot: variable B
      ~/.config/fish/conf.d/envboot.fish: "*set -gx A 'two'*"

- case: the first directory is added last, and so ends up first in PATH
  steps: [*cache, profile: {add_path: [~/first, /opt/second]}]
  expect:
    status: changed changed
    changes: [add /opt/second to PATH, add /home/dev/first to PATH]
    writes:
      ~/.config/envboot/profile.sh: "*=/opt/second *=/home/dev/first *"
      ~/.config/fish/conf.d/envboot.fish: "*'/opt/second'*'/home/dev/first'*"

- case: an edited snippet replaces the old one, since it is known by its place
  steps: [*cache, profile: {snippet: echo new}]
  host:
    files:
      ~/.config/envboot/interactive.sh: |
        # BEGIN envboot: snippet project 1
        echo old
        # END envboot: snippet project 1
  expect:
    status: changed changed
    changes: [write the snippet, edit ~/.zshrc to load the profile]
    writes:
      ~/.config/envboot/interactive.sh: |
        # BEGIN envboot: snippet project 1
        echo new
        # END envboot: snippet project 1
      ~/.zshrc: *hook

- case: a broken marker in the user's file stops it
  steps: [*cache]
  host: {files: {~/.bashrc: "# BEGIN envboot: profile\nmine\n"}}
  expect: {status: failed, error: cannot edit /home/dev/.bashrc}

- case: a directory in PATH cannot hold a colon
  steps: [profile: {add_path: "/a:/b"}]
  expect: {status: invalid, error: cannot hold a colon}

- case: a secret in the profile is kept private, and no start-up file is said to hold it
  secrets: {token: {env: TOKEN}}
  steps: [profile: {env: {HF_TOKEN: "${{ secrets.token }}"}}]
  controller: {env: {TOKEN: s3cret-t0ken}}
  host: {files: {~/.bashrc: "mine\n"}}
  expect:
    status: changed
    changes: [set HF_TOKEN, edit * to load the profile, edit * to load the profile, edit * to load the profile]
    actions:
      - write_file */start.sh * 0644 *
      - write_file */.bashrc * 0644 *
      - write_file */.profile * 0644 *
      - write_file */.zshenv * 0644 *
      - write_record secret-* yes
      - write_file */profile.sh * 0600 *
      - write_record secret-* yes
      - write_file */envboot.fish * 0600 *
    hides: s3cret-t0ken

- case: a start-up file that a step writes gets a warning, not a hook
  steps: [*cache, file: {path: ~/.zshrc, content: &sets CACHE=mine}, *cache]
  host:
    files: {~/.zshrc: *sets}
    replies: &overrides {start_up: [/bin/zsh, /home/dev, /home/dev, /home/dev/.config/fish], assignments: "/home/dev/.zshrc\t CACHE\n"}
  expect: {status: changed ok ok, warnings: [&written "a `file` step writes it", *written]}

- case: a start-up file of another user gets a warning, not a hook
  steps: [*cache, *cache]
  host: {files: {~/.zshrc: {content: *sets, owner: root}}, replies: *overrides}
  expect: {status: changed ok, warnings: [&foreign "~/.zshrc overrides the profile's CACHE", *foreign]}

- case: absent takes a variable out, and adds no hook
  steps: [profile: {env: {A: one}, state: absent}]
  host:
    files:
      ~/.config/envboot/profile.sh: "# BEGIN envboot: variable A\nexport A=one\n# END envboot: variable A\nB=2\n"
  expect: {status: changed, changes: remove the variable A, writes: {~/.config/envboot/profile.sh: "B=2\n"}}
