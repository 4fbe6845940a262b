# shellcheck shell=dash
# needs: activation image_lines
# Gives a shell the variables of a stock image.
# shellcheck disable=SC2154 # eb_word is set by activation.sh

# eb_image_variables sh|fish: prints text that sets those which are not set yet, and adds the missing
# directories to the end of search paths.
eb_image_variables() {
    local format='export %s=%s\n' line name
    [ "$1" = sh ] || format='set -gx %s %s\n'
    eb_image_lines | while IFS= read -r line; do
        name=${line%%=*}
        eb_image_is_wanted "$line" || continue
        case $name in
        PATH | CPATH | LIBRARY_PATH | LD_LIBRARY_PATH | PYTHONPATH) eb_image_extend "$name" "${line#*=}" || continue ;;
        *) if eval "[ -z \"\${$name+set}\" ]"; then eb_word=${line#*=}; else continue; fi ;;
        esac
        eb_activation_quote "$1" "$eb_word"
        # shellcheck disable=SC2059
        printf "$format" "$name" "$eb_word"
    done | tr '\001' '\n'
}

# eb_image_extend NAME DIRECTORIES: sets eb_word and the variable to the longer list, or fails if it is no longer.
eb_image_extend() {
    local before rest="$2:" directory
    eval "before=\${$1-}"
    eb_word=$before
    while [ -n "$rest" ]; do
        directory=${rest%%:*} rest=${rest#*:}
        # The toolkit's cuDNN and cuBLAS on that AMI would be loaded in place of torch's own.
        case $1:$directory in LD_LIBRARY_PATH:/usr/local/cuda*) [ ! -e /etc/profile.d/dlami.sh ] || continue ;; *:/*) ;; *) continue ;; esac
        case :$eb_word: in *:"$directory":*) ;; *) eb_word=${eb_word:+$eb_word:}$directory ;; esac
    done
    [ "$eb_word" != "$before" ] && eval "$1=\$eb_word"
}
