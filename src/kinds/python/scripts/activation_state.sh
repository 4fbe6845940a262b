# shellcheck shell=dash
# needs: adopted
# What tells whether an environment's activation is current. Every apply runs this.
# shellcheck disable=SC2034,SC2154 # shared with the scripts above and below

# eb_activation_title PREFIX: sets eb_title to the first line that the activation's text must have.
eb_activation_title() {
    local sum=none prefix="$1" script
    set -- "$1"/etc/conda/activate.d/*.sh
    ! eb_adopted "$prefix" || [ -z "$eb_adopted_root" ] || set -- "$eb_adopted_root"/etc/conda/activate.d/*.sh "$@"
    for script; do
        [ -e "$script" ] || continue
        if [ $# = 1 ] && [ -r "$1" ]; then sum=$(exec cksum <"$1"); else sum=$(cat -- "$@" 2>/dev/null | cksum); fi
        break
    done
    eb_title="# envboot activation 1 ${sum%% *} $prefix"
}

# eb_shim_wanted PROGRAM: whether `activate: system` puts a program of the environment in
# /usr/local/bin. Of the system's own, it hides only Python, pip and nvcc.
eb_shim_wanted() {
    local name="${1##*/}"
    [ -f "$1" ] && [ -x "$1" ] && [ ! -e "/usr/local/bin/$name" ] && [ ! -L "/usr/local/bin/$name" ] || return
    case $name in python | python3 | pip | pip3 | nvcc) return 0 ;; esac
    [ ! -e "/usr/bin/$name" ] && [ ! -e "/bin/$name" ] && [ ! -e "/usr/sbin/$name" ] && [ ! -e "/sbin/$name" ]
}
