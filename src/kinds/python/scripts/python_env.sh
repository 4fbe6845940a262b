# shellcheck shell=dash
# needs: activation_state conda_find debugpy_found image_lines image_python python_listing
# shellcheck disable=SC2154 # set by the scripts above

# eb_python_env WHICH [DIGEST]: describes an environment in "KEY VALUE" lines, and starts no Python. WHICH is
# a prefix, the name of a conda environment, "image:" and a `python` step's path, or empty for that
# of the python3 on PATH. DIGEST is as for eb_python_open.
eb_python_env() {
    local python='' listing lost='' prefix site
    eb_conda_find
    case $1 in
    /*) eb_prefix=$1 ;;
    image:*)
        eb_image_find "${1#image:}" || { printf 'prefix %s\n' "$HOME/.local/share/envboot/adopted-1" && return; }
        eb_prefix=$eb_image_prefix
        ;;
    '') python=$(command -v python3) && eb_prefix=${python%/*/*} || eb_prefix=/usr ;;
    *) eb_conda_locate "$1" ;;
    esac
    prefix=${eb_prefix:-/usr}
    eb_python_open "$prefix" "${2-}"
    site=$eb_sites
    # Receipts are named after the site, and the user's own comes only with their first install.
    ! eb_adopted "$prefix" || site=${site#"$HOME"/.local/lib/*"$eb_nl"}
    printf '%s %s\n' prefix "$prefix" tool "$eb_tool" root "$eb_root" sites "${site%%"$eb_nl"*}"
    [ ! -r "$eb_root/etc/profile.d/conda.sh" ] || echo 'flag conda-hook'
    if eb_adopted "$prefix"; then eb_python_adoption "$prefix"; else eb_python_layout "$1" "$python"; fi
    if eb_adopted "$prefix" || [ -e "$HOME/.local/share/envboot/image-variables" ]; then eb_image_secrets; fi
    listing=$(eb_python_listing)
    [ -z "$listing" ] || printf '%s\n' "$listing"
    eb_python_inherited
    printf 'torch ' && eb_python_torch
    echo
    [ ! -r "$eb_notes/receipts" ] || cat -- "$eb_notes/receipts"
    [ ! -s "$eb_notes/listing" ] || [ "$listing" = "$(cat -- "$eb_notes/listing")" ] || lost=$(eb_python_lost)
    [ -z "$lost" ] || printf '%s\n' "$lost" | sed 's/^/lost-/'
    if [ -n "$lost" ] || [ ! -e "$eb_notes/listing" ]; then eb_python_orphans; fi
    ! eb_debugpy_found || echo 'flag debugpy'
    eb_prefix=$prefix
    eb_python_activations
}

# Whether an adopted system's Python may be installed into is for pip and the image's settings to say.
eb_python_adoption() {
    echo 'flag image'
    if [ -n "$eb_adopted_root" ]; then
        eb_python_layout "$1" ''
    elif [ -x "$eb_adopted_python" ]; then
        printf '%s\n' 'form system' "python $eb_adopted_python"
        [ -w "${eb_adopted_python%/*}" ] || echo 'flag read-only'
    fi
    cat -- "$1/packages" 2>/dev/null || eb_image_packages
}

eb_python_inherited() {
    local site entry IFS="$eb_nl"
    for site in $eb_base_sites; do
        for entry in "$site"/[!~]*-info; do
            [ ! -e "$entry" ] || printf 'inherited %s\n' "${entry##*/}"
        done
    done
}

# Prints "orphan RECORD ENTRY" for each conda package whose Python half pip has removed.
eb_python_orphans() {
    local line
    [ -d "$eb_prefix/conda-meta" ] || return 0
    (cd -- "$eb_prefix/conda-meta" && grep -s -H -m 1 -o '"lib/python[^/]*/site-packages/[^/"]*-info' -- *-*py*.json) |
        while IFS= read -r line; do
            [ -e "$eb_prefix/${line#*\"}" ] || printf 'orphan %s %s\n' "${line%%:\"*}" "${line##*/}"
        done
}
