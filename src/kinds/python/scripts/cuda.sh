# shellcheck shell=dash
# needs: state
# shellcheck disable=SC2154 # eb_record is set by state.sh

# eb_cuda [HOME]...: prints "toolkit RELEASE CODES HOME" for each of those toolkits, or for the
# system's. `eb_cuda models` prints "driver VERSION", or "broken TEXT" if the driver does not answer,
# and the GPUs.
eb_cuda() {
    local home nvcc
    [ "${1-}" != models ] || { eb_cuda_models; return 0; }
    printf '%s %s\n' CUDA_HOME "${CUDA_HOME-}" TORCH_CUDA_ARCH_LIST "${TORCH_CUDA_ARCH_LIST-}" CUDAARCHS "${CUDAARCHS-}"
    if [ $# = 0 ]; then
        nvcc=$(command -v nvcc) && nvcc=$(readlink -f -- "$nvcc")
        set -- "${CUDA_HOME-}" /usr/local/cuda "${nvcc%/bin/nvcc}" /usr/local/cuda-* /opt/cuda /usr
        for home; do
            [ -z "$home" ] || [ -d "$home/conda-meta" ] || set -- "$@" "$home"
            shift
        done
    fi
    for home; do
        [ -x "$home/bin/nvcc" ] || continue
        [ -e "$home/include/cuda_runtime.h" ] || [ -d "$home/conda-meta" ] || printf 'headless %s\n' "$home"
        printf 'toolkit %s ,%s %s\n' "$("$home/bin/nvcc" --version | sed -n 's/.*release \([0-9.]*\).*/\1/p')" \
            "$("$home/bin/nvcc" --list-gpu-code 2>/dev/null | tr '\n' ,)" "$home"
    done
}

eb_cuda_query() {
    local limit=''
    eb_has nvidia-smi || return 0
    ! eb_has timeout || limit='timeout -s KILL 30'
    $limit nvidia-smi "--query-gpu=$1" --format=csv,noheader 2>&1
}

# The kernel's file is at hand at once, where nvidia-smi may take seconds.
eb_cuda_kernel_driver() {
    [ ! -r /proc/driver/nvidia/version ] || sed -n '1s/.* \([0-9]\{3,\}\.[0-9.]*\) .*/\1/p' /proc/driver/nvidia/version
}

eb_cuda_driver() {
    local said
    said=$(eb_cuda_kernel_driver)
    [ -n "$said" ] || said=$(eb_cuda_query driver_version | head -n 1)
    case $said in
    '') ;;
    [0-9]*) printf 'driver %s\n' "$said" ;;
    *) printf 'broken %s\n' "$said" ;;
    esac
}

# Prints "models CAPABILITY, NAME;...". Only nvidia-smi knows a capability, from driver 510 on, so
# a record keeps its answer under a checksum of the kernel's list. "remember" is that record's text.
eb_cuda_models() {
    local driver said sum=''
    eb_cuda_indexes
    driver=$(eb_cuda_kernel_driver)
    [ -z "$driver" ] || sum=$(grep -hs '^Model:' /proc/driver/nvidia/gpus/*/information | sort -u | "$eb_cksum")
    eb_record_read gpu-models
    if [ -n "$sum" ] && [ "${eb_record%%:*}" = "$sum" ]; then
        printf 'driver %s\nmodels %s\n' "$driver" "${eb_record#*:}"
    elif [ -n "$driver" ] && [ "${driver%%.*}" -lt 510 ]; then
        printf 'driver %s\n' "$driver"
    else
        said=$(eb_cuda_query driver_version,compute_cap,name | grep '^[0-9][0-9.]*, ' | sort -u)
        [ -n "$said" ] || { eb_cuda_driver; return; }
        printf 'driver %s\n' "${said%%,*}"
        said=$(printf %s "$said" | cut -d ' ' -f 2- | tr '\n' ';')
        printf 'models %s\n' "$said"
        case $sum in '' | *' 0') ;; *) printf 'remember %s:%s\n' "$sum" "$said" ;; esac
    fi
}

# Prints "index own" if pip's own settings name a place to get packages from.
eb_cuda_indexes() {
    if [ -n "${PIP_INDEX_URL-}${PIP_EXTRA_INDEX_URL-}${PIP_FIND_LINKS-}" ] ||
        grep -qsE '^ *((extra.)?index.url|find.links)' "${PIP_CONFIG_FILE:-/dev/null}" /etc/pip.conf /etc/xdg/pip/pip.conf \
            "$HOME/.pip/pip.conf" "${XDG_CONFIG_HOME:-$HOME/.config}/pip/pip.conf"; then
        echo 'index own'
    fi
}
