# shellcheck shell=dash
# needs: pip_repair pip_settings python_change python_enter python_source
# shellcheck disable=SC2154 # set by the scripts above

# eb_pip PREFIX PYTHON ENTER DIRECTORY SETTINGS KEY MODES BUILDS [FILE TEXT]... -- [ARGUMENT]...: one
# pip install, of the file `step` within the constraints of `pins`. ENTER is PREFIX, or empty for the
# system's Python. MODES may have the words "afresh", "checked" and "unconstrained". BUILDS has six
# lines for each source that gets a receipt: its key, flags and CUDA; "edit" or "copy"; its path; and
# eb_pip_product's first three arguments.
eb_pip() {
    local python="$2" key="$6" modes="$7" builds="$8" status torch
    eb_python_enter "$3"
    eb_python_open "$1"
    [ -z "$4" ] || cd -- "$4" 2>/dev/null ||
        eb_fail "there is no directory $4 on the host" "Correct the step's \`cwd\`, or make it in an earlier step."
    eb_python_begin pip
    eb_pip_scratch
    [ -z "$eb_interrupted" ] || eb_pip_repair pip
    if [ -f "$eb_prefix/pyvenv.cfg" ] || [ -f "$1/conda-meta/pixi_env_prefix" ] || grep -qs '^pip=' "$eb_notes/displaced"; then eb_pip_restore_itself "$5"; fi
    eb_pip_configure "$5" "$3" "$modes"
    shift 8
    eb_pip_write "$@"
    shift "$eb_written"
    case $modes in *afresh*) eb_pip_build_afresh ;; esac
    torch=$(eb_python_torch)
    "$python" -m pip install --requirement "$eb_scratch/step" --constraint "$eb_scratch/pins" "$@"
    status=$?
    eb_python_sites "$eb_prefix"
    case $modes in *checked*) eb_pip_note_changes ;; esac
    if [ "$status" = 0 ]; then
        eb_pip_put_back
        eb_pip_note_builds
    elif [ -n "$eb_has_constraints" ]; then
        echo "pip's settings add constraints of their own"
    fi
    eb_python_end pip "$status" "$key"
}

# What pip unpacks or sets aside goes in one directory, so that the next run can remove it after a kill.
eb_pip_scratch() {
    local old=''
    { IFS= read -r old <"$eb_notes/scratch"; } 2>/dev/null
    # shellcheck disable=SC2034 # for pip_repair.sh
    eb_was_removing=$(find "${old:-/dev/null}" -maxdepth 1 -name 'pip-uninstall-*' 2>/dev/null)
    case $old in */envboot-pip.??????) [ ! -O "$old" ] || rm -rf -- "$old" ;; esac
    eb_scratch=$(mktemp -d "${TMPDIR:-/tmp}/envboot-pip.XXXXXX" 2>/dev/null || mktemp -d "$eb_notes/envboot-pip.XXXXXX") || exit
    trap 'rm -rf -- "$eb_scratch"' EXIT
    trap 'exit 143' TERM
    eb_python_write scratch "$eb_scratch"
    export TMPDIR="$eb_scratch"
}

# eb_pip_write [FILE TEXT]... --: writes them in eb_scratch, and sets eb_written to the count of
# these arguments.
eb_pip_write() {
    eb_written=1
    while [ "$1" != -- ]; do
        printf '%s\n' "$2" >"$eb_scratch/$1" || eb_python_cannot_write "$eb_scratch"
        eb_written=$((eb_written + 2))
        shift 2
    done
}

# Neither pip's wheels nor setuptools' objects know which torch they were built for.
eb_pip_build_afresh() {
    printf '[build_ext]\nforce = 1\n' >"$eb_scratch/setup.cfg" || eb_python_cannot_write "$eb_scratch"
    export DIST_EXTRA_CONFIG="${DIST_EXTRA_CONFIG:-$eb_scratch/setup.cfg}" PIP_NO_CACHE_DIR=1
}

# Adds the packages that pip has changed to those that eb_pip_check has yet to look at.
eb_pip_note_changes() {
    local names
    names=$({
        eb_python_listing | grep -Fxv -f "$eb_notes/before.pip" | sed -n 's/^dist \([^-]*\)-.*/\1/p'
        sed -n 's/^unchecked //p' "$eb_notes/receipts" | tr ' ' '\n'
    } | tr 'A-Z._' 'a-z--' | sort -u | tr '\n' ' ')
    [ -z "$names" ] || eb_python_note unchecked "unchecked ${names% }"
}

# A build saw the torch from before the call. If there was none, it has not used any.
eb_pip_note_builds() {
    local receipt style path name origin inside source entry seen
    [ -n "$builds" ] || return 0
    printf '%s\n' "$builds" | while IFS= read -r receipt && read -r style && IFS= read -r path &&
        read -r name && IFS= read -r origin && IFS= read -r inside; do
        source=- seen=$torch
        [ -z "$path" ] || source=$(eb_python_source "$path" "${style#copy}")
        entry=$(eb_pip_product "$name" "$origin" "$inside" "$path")
        case $entry in torch-[0-9]*) seen='' ;; esac
        seen=${seen:-$(eb_python_torch)}
        eb_python_note "built ${receipt%% *} " "built $receipt ${seen:--} $source ${entry:--}"
    done || exit
}

# eb_pip_product NAME ORIGIN SUBDIRECTORY PATH: prints the entry that came from the URL with that end.
# Old ways to install note no URL, and are known by the name, the path, or by being the only new one.
eb_pip_product() {
    local site entry IFS="$eb_nl"
    [ -n "$2" ] || return 0
    for site in $eb_sites; do
        for entry in "$site"/*/direct_url.json; do
            grep -qsF -e "$2\"" -e "$2/\"" "$entry" || continue
            [ "$(sed -n 's/.*"subdirectory": "\([^"]*\)".*/\1/p' "$entry")" != "$3" ] || echo "${entry%/*}"
        done
        [ -z "$4" ] || grep -lsxF -e "$4" -e "$4/src" "$site"/*.egg-link
        find "$site" -maxdepth 2 -newer "$eb_scratch/pins" \( -name direct_url.json -o -name '*.egg-link' -o -name '*.egg-info' \) |
            sed 's|/direct_url.json$||' | eb_pip_guess_product "$1"
    done | sed 's|.*/||' | head -n 1
}

eb_pip_guess_product() {
    if [ -n "$1" ]; then
        grep -i "/$(printf %s "$1" | sed 's/-/[-_.]/g')-[0-9][^/]*\$"
    elif [ "$(printf '%s\n' "$builds" | wc -l)" -le 6 ]; then
        cat
    fi
}
