# shellcheck shell=dash
# The variables that a user's start-up files set.
# shellcheck disable=SC2016 # awk expands these

# eb_scan_assignments [@FILE [FILE]...]...: prints a line for each @FILE: its path, a tab, and the
# variables that it, the FILEs after it and all that they source set or unset. +PATH stands for an
# addition to PATH. A file that has envboot's hook sets nothing. Only files in the home, /etc and
# /opt are followed, since another may be on a dead mount.
eb_scan_assignments() {
    local program='function follow(path, depth) { gsub(/["\047]/, "", path);'
    program="$program"' if (sub(/^(~|\$HOME|\$[{]HOME[}])\//, "/", path)) path = ENVIRON["HOME"] path;'
    program="$program"' else if (sub(/^(\$ZDOTDIR|\$[{]ZDOTDIR[^}]*[}])\//, "/", path)) path = ENVIRON["ZDOTDIR"] path;'
    program="$program"' if (index(path, ENVIRON["HOME"] "/") == 1 || path ~ /^\/(etc|opt)\//) scan(path, depth + 1) }'
    program="$program"' function note(name, line) { if (name == "path") name = "PATH";'
    program="$program"' if (name == "PATH" && line ~ /\$[{]?(PATH|path)|(PATH|path)\+=|set +-[a-z]*[ap]/) name = "+PATH";'
    program="$program"' if (!((label, name) in noted)) printf " %s", name; noted[label, name] }'
    program="$program"' function read(line, depth,  words, count, i, names) { count = split(line, words, /[ \t\r;&|]+/);'
    program="$program"' if (line ~ /(conda|mamba).*(hook|activate)|bin\/activate/) note("PATH", "");'
    program="$program"' if (line ~ /fish_add_path/) note("+PATH", "");'
    program="$program"' for (i = 1; i <= count && words[i] !~ /^#/; i++) {'
    program="$program"' if (words[i] == "." || words[i] == "\\." || words[i] == "source") follow(words[i + 1], depth);'
    program="$program"' else if (words[i] ~ /^(set|unset|setenv)$/) names = 1;'
    program="$program"' else if (match(words[i], /^[A-Za-z_][A-Za-z0-9_]*/) && (names || substr(words[i], RLENGTH + 1) ~ /^\+?=/))'
    program="$program"' note(substr(words[i], 1, RLENGTH), line) } }'
    program="$program"' function scan(file, depth,  line) { if (depth > 3 || (label, file) in seen || file ~ /\/envboot(\/|\.fish$)/) return;'
    program="$program"' seen[label, file]; while ((getline line <file) > 0 && line !~ /envboot\/start\.sh|envboot_reading/)'
    program="$program"' if (line !~ /^[ \t]*(#|$)/) read(line, depth); close(file) }'
    program="$program"' BEGIN { for (n = 1; n < ARGC; n++) { file = ARGV[n];'
    program="$program"' if (sub(/^@/, "", file)) printf "\n%s\t", label = file; scan(file, 0) } }'
    LC_ALL=C awk "$program" "$@" 2>/dev/null
}

# eb_assignments HOME ZSH FISH: that for all start-up files. ZSH and FISH are those shells' directories.
eb_assignments() {
    local home="$1" fish="$3" name
    export HOME="$1" ZDOTDIR="$2"
    set -- "@$home/.profile" "@$home/.bash_profile" "@$home/.bash_login" "@$home/.bashrc" "@$home/.zshenv"
    for name in zprofile zshrc zlogin; do
        set -- "$@" "@$ZDOTDIR/.$name"
        ! eb_has zsh || set -- "$@" "/etc/zsh/$name" "/etc/$name"
    done
    [ "$fish" = "$home/.config/fish" ] || set -- "$@" "@$home/.config/fish/config.fish"
    eb_scan_assignments "$@" "@$fish/config.fish" "$fish"/conf.d/*.fish /etc/fish/config.fish /etc/fish/conf.d/*.fish
    return 0
}
