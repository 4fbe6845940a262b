# shellcheck shell=dash
# needs: adopted
# What tells whether an environment's activation is current. Every apply runs this.
# shellcheck disable=SC2034,SC2154 # shared with the scripts above and below

# eb_activation_title PREFIX: sets eb_title to the first line that the activation's text must have.
# A caller that has run eb_cksum on a script may leave its line in eb_script_sum.
eb_activation_title() {
    local sum=none prefix="$1" script
    set -- "$1"/etc/conda/activate.d/*.sh
    ! eb_adopted "$prefix" || [ -z "$eb_adopted_root" ] || set -- "$eb_adopted_root"/etc/conda/activate.d/*.sh "$@"
    for script; do
        [ -e "$script" ] || continue
        case $#:${eb_script_sum-} in 1:*" $1") sum=$eb_script_sum ;; *) sum=$(cat -- "$@" 2>/dev/null | "$eb_cksum") ;; esac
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

# Prints the flags of eb_python_env that say whose shells start in eb_prefix.
eb_python_activations() {
    local line='' program
    eb_activation_title "$eb_prefix"
    { IFS= read -r line <"$HOME/.config/envboot/python.sh"; } 2>/dev/null
    [ "/${line#*/}" != "$eb_prefix" ] || echo 'flag user-default'
    [ "$line" != "$eb_title" ] || [ ! -s "$HOME/.config/envboot/python.fish" ] || echo 'flag user-current'
    { IFS= read -r line </etc/envboot/python.sh; } 2>/dev/null || return 0
    [ "/${line#*/}" != "$eb_prefix" ] || echo 'flag system-default'
    [ "$line" = "$eb_title" ] && [ -x /etc/envboot/python-shim ] && [ -s /etc/profile.d/envboot-python.sh ] || return 0
    for program in "$eb_prefix"/bin/*; do
        ! eb_shim_wanted "$program" || return 0
    done
    echo 'flag system-current'
}
