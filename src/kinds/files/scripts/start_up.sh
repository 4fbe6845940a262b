# shellcheck shell=dash
# Where a user's shells have their start-up files.
# shellcheck disable=SC2016,SC2154 # zsh expands these; eb_nl comes with the request

# eb_zsh_directory OPTION: zsh itself says what ZDOTDIR is, after its own start-up files.
eb_zsh_directory() {
    eb_zdotdir=$(zsh "$1" 'print -rn -- "'"$eb_nl"'${ZDOTDIR-}"' 2>/dev/null </dev/null)
    eb_zdotdir=${eb_zdotdir##*"$eb_nl"}
    case $eb_zdotdir in /*) eb_zdotdir=${eb_zdotdir%/} ;; *) eb_zdotdir=$HOME ;; esac
}

# eb_code_has FILE TEXT...: whether a line that is no comment has one of the texts. It starts no program.
eb_code_has() {
    local file="$1" line text
    shift
    while read -r line || [ -n "$line" ]; do
        case $line in '#'*) continue ;; esac
        for text; do
            case $line in *"$text"*) return 0 ;; esac
        done
    done <"$file"
    return 1
}

# Whether zsh's own first file is in a usual place, and neither names ZDOTDIR nor reads another file.
eb_zshenv_is_plain() {
    local file found=''
    for file in /etc/zshenv /etc/zsh/zshenv; do
        [ -r "$file" ] || continue
        ! eb_code_has "$file" ZDOTDIR '. ' '.	' source eval autoload || return 1
        found=1
    done
    [ -n "$found" ]
}

# eb_start_up HOME: prints, each ended by a NUL: the login shell; the directories of zsh's .zshenv
# and of its other files; and that of fish's files.
eb_start_up() {
    local home="$1" path="$PATH" first="$1" eb_zdotdir="$1" fish="$1/.config/fish"
    # The profile may itself set ZDOTDIR or XDG_CONFIG_HOME.
    # shellcheck disable=SC1091
    command . "$home/.config/envboot/profile.sh" >/dev/null 2>&1
    export HOME="$home" PATH="$path"
    if eb_has zsh; then
        if [ -n "${ZDOTDIR-}" ] || ! eb_zshenv_is_plain; then eb_zsh_directory -fc; fi
        first=$eb_zdotdir
        [ ! -f "$first/.zshenv" ] || [ ! -r "$first/.zshenv" ] || ! eb_code_has "$first/.zshenv" ZDOTDIR || eb_zsh_directory -c
    fi
    ! eb_has fish || case ${XDG_CONFIG_HOME-} in /*) fish=${XDG_CONFIG_HOME%/}/fish ;; esac
    printf '%s\000' "${SHELL-}" "$first" "$eb_zdotdir" "$fish"
}
