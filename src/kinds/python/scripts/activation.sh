# shellcheck shell=dash
# needs: adopted
# An environment's activation as static text. A real `conda activate` is slow, and some packages'
# scripts die under dash or `set -u`, so those run once, here, in a bash of their own.
# shellcheck disable=SC2016,SC2154 # this prints shell text; the scripts above set variables

# eb_activation_variables PREFIX: prints NAME=VALUE lines.
eb_activation_variables() {
    local prefix="$1" root="$1" programs="$1/bin" shell=/bin/sh name
    ! eb_has bash || shell=$(command -v bash)
    if eb_adopted "$1"; then
        root=$eb_adopted_root
        case $root:${eb_adopted_python%/*} in
        :/usr/bin | :/usr/local/bin) ;;
        :*) programs=$programs:${eb_adopted_python%/*} ;;
        *) programs=$root/bin ;;
        esac
    fi
    case $root in */envs/*) name=${root##*/} ;; *) name=$root ;; esac
    if [ -z "$root" ]; then
        set --
    elif [ -d "$root/conda-meta" ]; then
        # Packages in ~/.local would shadow the environment's own.
        set -- "CONDA_PREFIX=$root" "CONDA_DEFAULT_ENV=$name" CONDA_SHLVL=1 PYTHONNOUSERSITE=1
    else
        set -- "VIRTUAL_ENV=$root"
    fi
    [ "$root" != "$prefix" ] || root=''
    # Where TORCH_CUDA_ARCH_LIST is unset, cuda-nvcc's script lists every GPU, also some that torch rejects.
    env -i "HOME=$HOME" "PATH=$programs:/usr/bin:/bin" "ENVBOOT_ENV=$prefix" SHLVL=2 TORCH_CUDA_ARCH_LIST= "$@" "$shell" -c \
        'for envboot_script in ${1:+"$1"/etc/conda/activate.d/*.sh} "$ENVBOOT_ENV"/etc/conda/activate.d/*.sh; do set --; [ ! -r "$envboot_script" ] || . "$envboot_script"; done >/dev/null 2>&1; [ -n "$TORCH_CUDA_ARCH_LIST" ] || unset TORCH_CUDA_ARCH_LIST; /usr/bin/env' sh "$root" </dev/null
}

# eb_activation_quote sh|fish TEXT: sets eb_word.
eb_activation_quote() {
    case $1:$2 in
    sh:*\'*) eb_word=$(printf %s "$2" | sed "s/'/'\\\\''/g") ;;
    fish:*[\'\\]*) eb_word=$(printf %s "$2" | sed "s/['\\\\]/\\\\&/g") ;;
    *) eb_word=$2 ;;
    esac
    eb_word="'$eb_word'"
}

# The text first undoes an earlier activation. envboot_lead NAME DIRECTORIES puts those in front.
eb_activation_start_sh() {
    printf '%s\n' 'envboot_lead() {' '    eval "envboot_rest=\${$1-}:"' '    envboot_kept=$2' \
        '    while [ -n "$envboot_rest" ]; do' \
        '        case ":$2:${ENVBOOT_ENV_PATHS-}::" in' \
        '        *:"${envboot_rest%%:*}":*) ;;' \
        '        *) envboot_kept=${envboot_kept:+$envboot_kept:}${envboot_rest%%:*} ;;' '        esac' \
        '        envboot_rest=${envboot_rest#*:}' '    done' \
        '    if [ -n "$envboot_kept" ]; then export "$1=$envboot_kept"; else unset "$1"; fi' \
        '    unset envboot_rest envboot_kept' '}' \
        'eval "unset VIRTUAL_ENV CONDA_PREFIX ${ENVBOOT_ENV_NAMES-}"'
}

eb_activation_start_fish() {
    printf '%s\n' 'function envboot_lead' '    set -l kept (string split -n : -- $argv[2])' \
        '    for directory in $$argv[1]' \
        '        contains -- $directory $kept (string split -n : -- "$ENVBOOT_ENV_PATHS"); or set -a kept $directory' \
        '    end' '    if set -q kept[1]; set -gx $argv[1] $kept; else; set -e $argv[1]; end' 'end' \
        'for envboot_name in VIRTUAL_ENV CONDA_PREFIX (string split -n " " -- "$ENVBOOT_ENV_NAMES"); set -e $envboot_name; end'
}

# eb_activation sh|fish PREFIX: prints the text for that shell.
eb_activation() {
    local format='export %s=%s\n' line name names='' paths='' lists=' PATH CPATH LIBRARY_PATH LD_LIBRARY_PATH PYTHONPATH '
    local if_set='[ -z "${%s+set}" ] ||'
    [ "$1" = sh ] || format='set -gx %s %s\n' if_set='not set -q %s; or'
    "eb_activation_start_$1"
    # shellcheck disable=SC2059
    eb_activation_variables "$2" | {
        while IFS= read -r line; do
            name=${line%%=*} line=${line#*=}
            case $name in '' | [0-9]* | *[!A-Za-z0-9_]* | _ | HOME | PWD | OLDPWD | SHLVL) continue ;; esac
            [ "$name" != PATH ] || line=${line%%:/usr/bin:/bin*}
            eb_activation_quote "$1" "$line"
            case $lists in
            *" $name "*)
                printf 'envboot_lead %s %s\n' "$name" "$eb_word"
                paths=$paths:$line lists="${lists%% "$name" *} ${lists#* "$name" }"
                ;;
            *) printf "$format" "$name" "$eb_word" && names="$names $name" ;;
            esac
        done
        for name in $lists; do printf "$if_set envboot_lead %s ''\n" "$name" "$name"; done
        eb_activation_quote "$1" "${paths#:}"
        printf "$format" ENVBOOT_ENV_PATHS "$eb_word" ENVBOOT_ENV_NAMES "'${names# }'"
    }
}
