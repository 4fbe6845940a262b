# shellcheck shell=dash
# needs: project project_builds uv_state
# uv's part of project.sh.
# shellcheck disable=SC2154 # set by the scripts above

eb_uv() {
    eb_project_run uv "$@"
}

eb_uv_locals() {
    LC_ALL=C sed -nE 's/^source = \{ (editable|virtual|directory) = .(.*). \}.*/\2/p' "$eb_project_pins"
}

# The host's settings may not move the environment, or change how the lock is used.
eb_uv_call() {
    (
        unset VIRTUAL_ENV CONDA_PREFIX UV_FROZEN UV_LOCKED UV_NO_SYNC UV_PROJECT UV_WORKING_DIR UV_WORKING_DIRECTORY UV_ISOLATED
        eb_is_given UV_PYTHON || unset UV_PYTHON
        cd -- "$eb_project" && UV_PROJECT_ENVIRONMENT=$eb_prefix UV_NO_PROGRESS=1 NO_COLOR=1 exec "$eb_project_program" "$@" </dev/null 2>&1
    )
}

eb_uv_caches() {
    eb_uv_call cache dir | tail -n 1
}

eb_uv_expect_root() {
    local root
    root=$(eb_uv_call workspace dir | tail -n 1)
    # shellcheck disable=SC3013 # dash, ash and bash all have -ef
    [ ! -d "$root" ] || [ "$root" -ef "$eb_project_root" ] ||
        eb_fail "uv takes $root for the workspace of $eb_project, not $eb_project_root" \
            "Give the step that folder as its \`project\`, and \`args: [--package, NAME]\`."
}

# `uv lock` takes none of the options that choose packages, and only some of the others.
eb_uv_solve() {
    local option value=''
    eb_uv_expect_root
    for option; do
        shift
        case $value$option in
        --index | --default-index | --index-url | --extra-index-url | --find-links | -[if] | --python | -p | --index-strategy | \
            --prerelease | --resolution | --exclude-newer | --no-build-isolation-package) set -- "$@" "$option" && value=next: ;;
        next:* | --*index*=* | --find-links=* | --python=* | --prerelease=* | --resolution=* | --exclude-newer=* | \
            --no-build-isolation* | --no-index | --no-sources | --offline) set -- "$@" "$option" && value='' ;;
        esac
    done
    eb_uv_call lock "$@"
}

# A lock names the settings that it was made with, also those from its author's own uv.toml. uv calls
# it stale without them. Where the project or the step has such a setting, that must match instead.
eb_uv_take_settings() {
    local setting name value
    for setting in exclude-newer:UV_EXCLUDE_NEWER resolution:UV_RESOLUTION prerelease:UV_PRERELEASE fork-strategy:UV_FORK_STRATEGY; do
        name=${setting%:*}
        # exclude-newer-span follows the date that it stood for.
        value=$(sed -nE '/^\[\[/q; s/^'"$name"'(-mode|-span)? = "([^"]*)".*/\2/p' "$eb_project_lock" | tail -n 1)
        [ -z "$value" ] || eb_is_given "${setting#*:}" ||
            grep -qsE "^[^#]*$name *=" "$eb_project_root/pyproject.toml" "$eb_project_root/uv.toml" || export "${setting#*:}=$value"
    done
}

eb_uv_check() {
    local said status name
    [ -n "$eb_project_unlocked" ] || ! grep -q '^\[options\]' "$eb_project_lock" || eb_uv_take_settings
    [ -n "$eb_project_unlocked" ] || [ "$eb_project" = "$eb_project_root" ] || eb_uv_expect_root
    said=$(eb_uv_call sync --locked --dry-run --inexact "$@")
    status=$?
    # A mirror in the host's variables makes uv take a good lock for a stale one.
    if [ "$status" != 0 ] && [ -n "${UV_DEFAULT_INDEX-}${UV_INDEX-}${UV_INDEX_URL-}${UV_EXTRA_INDEX_URL-}" ]; then
        said=$(
            for name in UV_DEFAULT_INDEX UV_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL; do eb_is_given "$name" || unset "$name"; done
            eb_uv_call sync --locked --dry-run --inexact "$@"
        )
        status=$?
    fi
    printf '%s\n' "$said" | grep -v -e '^ [-+~] ' -e '^Would '
    [ "$status" = 0 ] || return "$status"
    # A wheel at a URL has its version in its name.
    printf '%s\n' "$said" | sed -n 's|^ + \([^ ]*\) @ .*/[^/-]*-\([^/-]*\)-[^/]*\.whl.*|\1==\2|p; s/^ + //p' | sed 's/%2[Bb]/+/' | eb_project_coming
}

# One `uv sync`, whose output is also kept in the note `log`. The check has vouched for the lock. It
# adds to $built the packages that it built for certain with the torch that it leaves.
eb_uv_sync() {
    local name status before
    [ -n "$eb_project_prune" ] || set -- --inexact "$@"
    for name in $unisolated; do set -- "$@" --no-build-isolation-package "$name"; done
    before=$(eb_python_torch)
    status=$({ { eb_uv_call sync --frozen "$@"; echo $? >&4; } | tee "$eb_notes/log" >&5; } 4>&1)
    eb_python_sites "$eb_prefix"
    torch=$(eb_python_torch)
    [ "$before" != "$torch" ] || before=''
    built="$built $(awk -v "old=$before" '/^Installed / { old = "" } $1 == "Built" && !old { sub(/==.*/, "", $2); printf "%s ", $2 }' "$eb_notes/log")"
    return "${status:-1}"
} 5>&1

# A package whose build fails for want of torch is built in the environment, once torch is there.
eb_uv_sync_extensions() {
    local name
    until eb_uv_sync_torch "$@" && eb_uv_sync "$@"; do
        grep -q "No module named 'torch'" "$eb_notes/log" || return 1
        name=$(sed -n 's/.*Failed to [a-z ]*build `\([A-Za-z0-9._-]*\).*/\1/p' "$eb_notes/log" | tail -n 1)
        case " $unisolated  " in *" $name "*) return 1 ;; esac
        unisolated="$unisolated $name"
        echo "$name needs torch to build, so it is built in the environment"
    done
}

# Where a project turns off isolation for all packages, uv does not install the others first.
eb_uv_sync_torch() {
    local name
    [ -n "$unisolated" ] && [ -z "$torch" ] || return 0
    for name in $unisolated; do set -- "$@" --no-install-package "$name"; done
    eb_uv_sync "$@"
}

# uv itself follows torch for a package with `match-runtime`.
eb_uv_has_built() {
    case " $built " in *" $1 "*) return 0 ;; esac
    grep -qsE '"match.runtime": *true' "${eb_sites%%"$eb_nl"*}/$2/uv_build.json"
}

eb_uv_rebuild() {
    local name
    for name in $eb_project_stale; do set -- "$@" --reinstall-package "$name"; done
    eb_uv_sync_extensions "$@"
}

eb_uv_install() {
    local torch='' built='' unisolated=''
    eb_uv_sync_extensions "$@" && eb_project_rebuild eb_uv_rebuild "$@" && rm -f -- "$eb_notes/log"
}

eb_uv_unasked() {
    local said
    # A new environment has nothing else.
    said=$([ "$eb_project_undo" = remove ] || eb_uv_call sync --frozen --dry-run --offline "$@") || return 0
    printf '*\npip\n'
    printf '%s\n' "$said" | awk '$1 == "-" || $1 == "+" { sub(/==.*/, "", $2); count[$2] += $1 == "-" ? 1 : -1 }
        END { for (name in count) if (count[name] > 0) print name }'
}

# Otherwise a plain `uv run` would sync without the step's extras, and replace their torch.
eb_uv_activation() {
    echo 'export UV_NO_SYNC=1'
}
