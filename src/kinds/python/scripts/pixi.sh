# shellcheck shell=dash
# needs: project project_builds pixi_state
# pixi's part of project.sh. The environment's name is the last part of its prefix.
# shellcheck disable=SC2154 # set by the scripts above

eb_pixi() {
    eb_project_run pixi "$@"
}

# The lock names them as in "- pypi: ./lib" and "- conda_source: NAME @ lib".
eb_pixi_locals() {
    LC_ALL=C grep -E '^- (pypi|conda|conda_source): ' "$eb_project_pins" | sed '/:\/\//d; s/^[^:]*: //; s/.* @ //' | tr -d '\r'
}

# eb_pixi_call COMMAND ARGUMENT...: neither the host's settings nor an active environment may choose
# the project, or change how the lock is used.
eb_pixi_call() {
    (
        command=$1 manifest=$eb_project/pixi.toml
        shift
        [ -f "$manifest" ] || manifest=$eb_project/pyproject.toml
        unset VIRTUAL_ENV CONDA_PREFIX CONDA_SHLVL PIXI_FROZEN PIXI_LOCKED PIXI_NO_INSTALL PIXI_IN_SHELL \
            PIXI_ENVIRONMENT_NAME PIXI_PROJECT_MANIFEST PIXI_PROJECT_ROOT
        export PIXI_NO_PROGRESS=true PIXI_NO_WRAP=1 PIXI_COLOR=never NO_COLOR=1
        cd -- "$eb_project" && exec "$eb_project_program" "$command" --manifest-path "$manifest" "$@" </dev/null
    )
}

# As eb_pixi_call, but a failure ends the script with pixi's reason.
eb_pixi_must() {
    local status
    status=$({ { eb_pixi_call "$@" 2>&1; echo $? >&4; } | sed 's/^Error: *× /error: /; s/^ *× /error: /' | tee "$eb_notes/log" >&5; } 4>&1)
    [ "$status" = 0 ] || eb_pixi_fail "$(cat -- "$eb_notes/log")"
    rm -f -- "$eb_notes/log"
} 5>&1

eb_pixi_fail() {
    local name reason
    reason=$(printf '%s\n' "$1" | sed -n 's/^error: //p; s/^ *[^ ]*▶ //p' | head -n 3 | awk '{ printf "%s%s", (NR > 1 ? ": " : ""), $0 }')
    case $1 in
    *"No module named 'torch'"*)
        name=$(printf '%s\n' "$1" | sed -n 's/.*Failed to [a-z ]*build `\([A-Za-z0-9._-]*\).*/\1/p' | tail -n 1)
        eb_fail "${name:=a package} needs torch to build, but pixi builds it where there is none" \
            "Add torch to the environment, and $name to \`no-build-isolation\` in the manifest's \`pypi-options\`."
        ;;
    *'expected a string, found table'*platform*) echo "error: a table among the platforms requires pixi '>=0.71'" ;;
    *"Virtual package '__"*)
        name=${1#*"Virtual package '"}
        eb_fail "the lock's packages need ${name%%\'*}, which the host lacks" \
            "Choose another \`environment\`, or a host with a newer driver or system."
        ;;
    *UnknownIssuer*)
        eb_fail "pixi does not trust a server's certificate" \
            "If the host itself trusts it, give the step \`env: {PIXI_TLS_ROOT_CERTS: system}\`."
        ;;
    esac
    eb_fail "pixi failed${reason:+: $reason}" "Correct what pixi names, and apply again. With -v, you see all that it prints."
}

# Sets eb_pixi_info to "KEY VALUE" lines: driver, cache_dir, each name of an environment, and the
# prefix and the cuda of the step's. A host with no driver, as in a bake, then passes for one that
# has the CUDA which the manifest asks for. From pixi 0.71 on, the lock's platforms have that.
eb_pixi_open() {
    local cuda
    eb_pixi_info=$(eb_pixi_call info --json 2>/dev/null | awk -F '"' -v "wanted=${eb_prefix##*/}" '
        /^    "__cuda=/ { print "driver yes" }
        /^  "cache_dir"/ { print $2, $4 }
        /^      "name"/ { print $2, name = $4 }
        name == wanted && $4 != "" && ($2 == "prefix" || $2 == "cuda") { print $2, $4 }')
    [ -z "${CONDA_OVERRIDE_CUDA+set}$(eb_pixi_known driver)" ] || return 0
    cuda=$(eb_pixi_known cuda)
    [ -n "$cuda" ] || cuda=$(sed -n '/^environments:/q; s/^ *- __cuda=\([0-9.]*\).*/\1/p' "$eb_project_lock" 2>/dev/null |
        sort -t . -k 1,1n -k 2,2n | tail -n 1)
    [ -z "$cuda" ] || export CONDA_OVERRIDE_CUDA="$cuda"
}

eb_pixi_known() {
    printf '%s\n' "$eb_pixi_info" | sed -n "s/^$1 //p"
}

eb_pixi_caches() {
    eb_pixi_open
    eb_pixi_known cache_dir
}

# With `detached-environments`, .pixi/envs is a symlink, unless environments were there before.
eb_pixi_expect_environment() {
    local names prefix
    names=$(eb_pixi_known name | tr '\n' ' ') prefix=$(eb_pixi_known prefix)
    case " $names" in
    ' ') return 0 ;;
    *" ${eb_prefix##*/} "*) ;;
    *) echo "error: unknown environment '${eb_prefix##*/}', among: ${names% }" && return 1 ;;
    esac
    [ -z "$prefix" ] || [ "${prefix%/*}" = "$(readlink -- "${eb_prefix%/*}")" ] ||
        [ "$(eb_pixi_resolve "$prefix")" = "$(eb_pixi_resolve "$eb_prefix")" ] ||
        eb_fail "pixi keeps the environment in $prefix, not in $eb_prefix" \
            "Give the step the workspace's folder as its \`project\`. If pixi has \`detached-environments\`, remove ${eb_prefix%/*}."
}

# Prints a path without symlinks, although its end may not exist.
eb_pixi_resolve() {
    readlink -f -- "$1" || printf '%s/%s\n' "$(eb_pixi_resolve "${1%/*}")" "${1##*/}"
}

eb_pixi_solve() {
    eb_pixi_open
    eb_pixi_expect_environment && (eb_pixi_must lock)
}

eb_pixi_check() {
    local packages
    eb_pixi_open
    eb_pixi_expect_environment || return
    if ! packages=$(eb_pixi_call list --locked --no-install --environment "${eb_prefix##*/}" --json 2>&1); then
        packages=$(printf '%s\n' "$packages" | sed 's/^Error: *× /error: /; s/^ *× /error: /')
        printf '%s\n' "$packages"
        (eb_pixi_fail "$packages")
        return
    fi
    printf '%s\n' "$packages" | tr -d '[{' | tr , '\n' | awk -F '"' '$2 == "name" { name = $4 } $2 == "version" { print name "==" $4 }' | eb_project_coming
}

# Prints "replaces RECORD" or "adds RECORD" for each Python package that pixi did not install. pixi
# itself puts back its own from PyPI, but overlooks one that took the place of a conda package's.
eb_pixi_foreign() {
    local site entry installer IFS="$eb_nl"
    {
        grep -sho '"lib/python[^/"]*/site-packages/[^/"]*\.dist-info/METADATA"' "$eb_prefix"/conda-meta/*.json | sed 's/^"/conda /; s|/METADATA"$||'
        for site in $eb_sites; do
            for entry in "$site"/[!~]*.dist-info; do
                installer=''
                { read -r installer <"$entry/INSTALLER"; } 2>/dev/null
                [ ! -d "$entry" ] || [ "$installer" = uv-pixi ] || printf 'other %s\n' "${entry#"$eb_prefix"/}"
            done
        done
    } | awk '{ name = tolower($2); sub(/.*\//, "", name); sub(/-.*/, "", name); gsub(/[.]/, "_", name) }
        $1 == "conda" { records[$2]; names[name]; next }
        !($2 in records) { print (name in names ? "replaces" : "adds"), $2 }'
}

# Files that such a package shares with one of the lock come back in the layer's second round.
eb_pixi_remove_foreign() {
    local records file
    records=$(eb_pixi_foreign | sed -n "s/^replaces //p; ${eb_project_prune:+s/^adds //p}")
    [ -n "$records" ] || return 0
    (
        cd -- "$eb_prefix" || exit
        printf '%s\n' "$records" | eb_project_files | cut -f 2 | while IFS= read -r file; do
            rm -f -- "$file" "${file%//*}/__pycache__/$(basename -- "$file" .py)".*.pyc
            rmdir -- "${file%//*}/__pycache__" 2>/dev/null
            rmdir -p -- "${file%//*}" 2>/dev/null
        done
        printf '%s\n' "$records" | while IFS= read -r file; do echo "removing ${file##*/}" && rm -rf -- "$file" || exit; done
    )
}

eb_pixi_has_built() {
    [ -n "$(find "${PIXI_CACHE_PYPI_WHEELS_DIR:-$(eb_pixi_known cache_dir)/uv-cache}"/sdists-* -name src -prune -o \
        -iname "${2%.dist-info}-*.whl" -newer "$eb_notes/before.project" -print 2>/dev/null)" ]
}

# `pixi reinstall` has no options that choose packages.
eb_pixi_rebuild() {
    local option value=''
    for option; do
        shift
        case $value$option in
        --skip | --skip-with-deps | --only) value=next: ;;
        next:* | --skip*=* | --only=*) value='' ;;
        *) set -- "$@" "$option" ;;
        esac
    done
    # shellcheck disable=SC2086 # a name a line
    eb_pixi_must reinstall --frozen --environment "${eb_prefix##*/}" "$@" -- $eb_project_stale
}

# The check has vouched for the lock. While its two markers are there, pixi takes the environment for whole.
eb_pixi_install() {
    eb_pixi_open
    eb_pixi_remove_foreign || return
    # A full disk leaves it empty, and pixi writes only a missing one.
    [ -s "$eb_project_root/.pixi/.gitignore" ] || rm -f -- "$eb_project_root/.pixi/.gitignore"
    rm -f -- "$eb_prefix/conda-meta/.pixi-environment-fingerprint" "$eb_prefix/conda-meta/pixi"
    eb_pixi_must install --frozen --environment "${eb_prefix##*/}" "$@"
    eb_project_rebuild eb_pixi_rebuild "$@"
}

eb_pixi_unasked() {
    echo '*'
    eb_pixi_foreign | sed 's|.*/||; s/-.*//'
}

# What pixi's activation adds to that of the packages: its own variables, which come in no fixed
# order, and the manifest's scripts and variables. Under pixi's own activation the text does nothing.
# shellcheck disable=SC2016 # this prints shell text
eb_pixi_activation() {
    local hook own='^export (PIXI_(PROJECT_[A-Z]*|ENVIRONMENT_[A-Z]*|EXE|IN_SHELL)|CONDA_DEFAULT_ENV)='
    hook=$(eb_pixi_call shell-hook --as-is --environment "${eb_prefix##*/}" --shell bash --change-ps1 false --no-completions) || return
    hook=$(printf '%s\n' "$hook" | awk '/^# shellcheck shell=|^pixi\(\) \{/ { exit }
        /^export (PATH|CONDA_PREFIX|CONDA_SHLVL|PIXI_PROMPT)=/ { name = $0; sub(/=.*/, "", name); if (!seen[name]++) next }
        !/^export CONDA_ENV_SHLVL_/ && !/^\. .*\/etc\/conda\/activate\.d\//')
    eb_activation_quote sh "$eb_project"
    printf '%s\n' '[ -z "${PIXI_PROJECT_ROOT-}" ] || return 0' "envboot_here=\$PWD && cd $eb_word || return"
    printf '%s\n' "$hook" | grep -E "$own" | LC_ALL=C sort
    printf '%s\n' "$hook" | grep -Ev "$own"
    echo 'cd "$envboot_here"'
    printf '%s\n' "$hook" | eb_pixi_sourced
}
