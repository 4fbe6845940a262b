# shellcheck shell=dash
# needs: adopted sha256 state
# What a Python environment holds, and what it held when envboot last left it.
# shellcheck disable=SC2034,SC2154 # shared with the scripts above and below

# eb_python_open PREFIX [DIGEST]: as eb_python_sites, and sets eb_notes, the directory of envboot's
# notes on the environment, which may not exist. The SHA-256 of PREFIX spares it three processes.
eb_python_open() {
    eb_python_sites "$1"
    eb_state_about "$eb_prefix"
    eb_notes=${2-}
    [ -n "$eb_notes" ] && [ "$eb_prefix" = "$1" ] || eb_notes=$(printf %s "$eb_prefix" | eb_sha256_tool)
    eb_notes=$eb_dir/python/1/${eb_notes%% *}
}

# eb_python_sites PREFIX: sets eb_prefix, and two lists with a directory a line: eb_sites, and
# eb_base_sites, which a venv sees but does not own.
eb_python_sites() {
    local site
    eb_prefix=$1 eb_sites='' eb_base_sites=''
    if eb_adopted "$1" && [ -z "$eb_adopted_root" ]; then
        eb_installation_sites "${eb_adopted_python%/*/*}" "${eb_adopted_python##*/}"
        eb_sites=$eb_found_sites
        return 0
    fi
    ! eb_adopted "$1" || eb_prefix=$eb_adopted_root
    if eb_is_environment "$eb_prefix"; then
        set -- "$eb_prefix"/lib/python*/site-packages
    else
        set -- "$HOME"/.local/lib/python3*/site-packages "$1"/local/lib*/python3*/*-packages "$1"/lib*/python3*/*-packages
    fi
    for site; do
        # python3.1 is a link to python3.11.
        [ ! -d "$site" ] || [ -L "${site%/*}" ] || eb_sites=$eb_sites$site$eb_nl
    done
    [ ! -r "$eb_prefix/pyvenv.cfg" ] || eb_python_base_sites
}

eb_python_base_sites() {
    local line home='' shares='' library="${eb_sites%%/site-packages"$eb_nl"*}"
    while read -r line || [ -n "$line" ]; do
        case $line in
        'home = '*) home=${line#home = } ;;
        include-system-site-packages*=*[Tt]rue*) shares=1 ;;
        esac
    done <"$eb_prefix/pyvenv.cfg"
    [ -n "$shares" ] || return 0
    eb_installation_sites "${home%/*}" "${library##*/}"
    eb_base_sites=$eb_found_sites
}

# eb_python_layout WHICH [PYTHON]: prints the lines of eb_python_env that say what is at eb_prefix.
eb_python_layout() {
    local python="${2:-$eb_prefix/bin/python}" marker
    if [ -d "$eb_prefix/conda-meta" ]; then
        echo 'form conda'
    elif [ -f "$eb_prefix/pyvenv.cfg" ]; then
        echo 'form venv'
    elif [ -z "$1" ]; then
        echo 'form system'
        for marker in "$eb_prefix"/lib*/python3*/EXTERNALLY-MANAGED; do [ ! -e "$marker" ] || echo 'flag managed'; done
    elif [ -f "$eb_prefix" ] || { [ -d "$eb_prefix" ] && [ -n "$(ls -A -- "$eb_prefix")" ]; }; then
        echo 'form occupied'
    fi
    [ ! -x "$python" ] || printf 'python %s\n' "$python"
    [ ! -e "$eb_prefix" ] || [ -w "$eb_prefix" ] || echo 'flag read-only'
}

# eb_python_listing: prints "conda RECORD" and "dist ENTRY", with " direct" after one that came from
# a path or a URL.
eb_python_listing() (
    text='' IFS=$eb_nl
    ! cd -- "$eb_prefix/conda-meta" 2>/dev/null || for entry in *.json; do
        [ ! -e "$entry" ] || text="${text}conda $entry$eb_nl"
    done
    for site in $eb_sites; do
        ! cd -- "$site" 2>/dev/null || for entry in [!~]*-info *.egg-link; do
            direct=''
            [ ! -e "$entry/direct_url.json" ] || direct=' direct'
            [ ! -e "$entry" ] || text="${text}dist $entry$direct$eb_nl"
        done
    done
    printf %s "$text"
)

# eb_python_lost: prints the lines of the last listing that no longer hold.
eb_python_lost() {
    [ ! -s "$eb_notes/listing" ] || { eb_python_listing && echo -; } | grep -Fxv -f - "$eb_notes/listing" || :
}

# eb_python_torch: prints torch's entry, a colon, and the CUDA that it was built for: a version,
# "cpu", or nothing if it does not say. Importing it would take seconds.
eb_python_torch() {
    local site entry line cuda='' IFS="$eb_nl"
    for site in $eb_sites $eb_base_sites; do
        for entry in "$site"/torch-[0-9]*-info; do
            [ -e "$entry" ] || continue
            [ ! -r "$site/torch/version.py" ] || while read -r line || [ -n "$line" ]; do
                case $line in
                cuda[\ :=]*[\'\"]*) line=${line#*[\'\"]} && cuda=${line%%[\'\"]*} ;;
                cuda[\ :=]*) cuda=cpu ;;
                esac
            done <"$site/torch/version.py"
            printf '%s:%s\n' "${entry##*/}" "$cuda"
            return
        done
    done
}
