# shellcheck shell=dash
# needs: project poetry_state poetry_python
# Poetry's part of project.sh. The first two options are poetry_hook.py and the step's `python`.
#
# The check leaves two notes for the install: `base`, the Python that the project allows, and
# `asked`, a line NAME==VERSION for each package that the step gets from the lock.
# shellcheck disable=SC2154 # set by the scripts above

eb_poetry() {
    eb_project_run poetry "$@"
}

# eb_poetry_inputs takes none.
eb_poetry_locals() {
    :
}

# Poetry's temporary files go in one directory, so that the next run can remove it after a kill.
eb_poetry_make_scratch() {
    local old=''
    [ -z "${eb_poetry_scratch-}" ] || return 0
    { IFS= read -r old <"$eb_notes/poetry-scratch"; } 2>/dev/null
    case $old in */envboot-poetry.??????) [ ! -O "$old" ] || rm -rf -- "$old" ;; esac
    eb_poetry_scratch=$(mktemp -d "${TMPDIR:-/tmp}/envboot-poetry.XXXXXX" || mktemp -d "$eb_notes/envboot-poetry.XXXXXX") || return
    trap 'rm -rf -- "$eb_poetry_scratch"' EXIT
    eb_python_write poetry-scratch "$eb_poetry_scratch"
}

# eb_poetry_call VENV ARGUMENT...: with no VENV, Poetry uses or makes the project's. An active
# environment, or one that Poetry has in its cache, would win over that.
eb_poetry_call() {
    (
        # A desktop's locked keyring would wait for its password.
        unset VIRTUAL_ENV CONDA_PREFIX CONDA_DEFAULT_ENV PYTHONHOME DBUS_SESSION_BUS_ADDRESS
        [ -z "$1" ] || export VIRTUAL_ENV="$1"
        shift
        case $eb_project_program in */envboot/tools/*) export PYTHONNOUSERSITE=1 ;; esac
        export TMPDIR="$eb_poetry_scratch" POETRY_VIRTUALENVS_PATH="$eb_poetry_scratch/envs" POETRY_VIRTUALENVS_CREATE=true \
            POETRY_VIRTUALENVS_IN_PROJECT=true POETRY_VIRTUALENVS_USE_POETRY_PYTHON=false POETRY_INSTALLER_RE_RESOLVE=false
        cd -- "$eb_project" && exec "$eb_project_program" --no-interaction --no-ansi "$@" </dev/null 2>&1
    )
}

eb_poetry_solve() {
    eb_poetry_make_scratch || return
    eb_poetry_try "$2" lock || { printf '%s\n' "$eb_poetry_said" && return 1; }
}

# A dry run for an empty environment names all that the step asks for.
eb_poetry_check() {
    local python="$2"
    shift 2
    eb_poetry_make_scratch || return
    eb_poetry_try "$python" install --dry-run "$@" || { printf '%s\n' "$eb_poetry_said" && return 1; }
    eb_python_write base "$eb_poetry_base"
    eb_python_write asked "$(printf '%s\n' "$eb_poetry_said" | awk '/Not required$/ { next }
        sub(/^ *[^ ]+ Installing |^Installing the current project: /, "") {
            name = tolower($1); gsub(/[-._]+/, "-", name); gsub(/[():]/, "", $2); print name "==" $2
        }')"
    eb_poetry_find_conflict "$@" && eb_project_coming <"$eb_notes/asked"
}

# Extras conflict through markers such as `extra == "cpu" and extra != "gpu"`. Given both, Poetry
# installs the package of neither, and says nothing.
eb_poetry_find_conflict() {
    awk -v "options=$(printf '%s ' "$@" | tr '=\\\n' '   ' | tr 'A-Z._' 'a-z--')" 'BEGIN {
            count = split(options, words, " ");
            for (i = 1; i <= count; i++) { all += words[i] == "--all-extras"; if (words[i] ~ /^(--extras|-e)$/) chosen[words[i + 1]] }
        }
        NR == FNR { sub(/==.*/, ""); asked[$0]; next }
        /^name = / { split($0, words, "\""); name = words[2] }
        /^markers = / && !(name in asked) {
            for (clause = split($0, clauses, / or /); clause; clause--) {
                count = split(clauses[clause], parts, /\\"/);
                for (i = 1; i < count; i++) for (j = 1; j < count; j++)
                    if (parts[i] ~ /extra == $/ && parts[j] ~ /extra != $/) excludes[parts[i + 1] " " parts[j + 1]] = name
            }
        }
        END {
            for (pair in excludes) {
                split(pair, two, " ");
                if (two[1] < two[2] && (two[2] " " two[1]) in excludes && (all || two[1] in chosen && two[2] in chosen)) {
                    print "`" two[1] "` and `" two[2] "` exclude each other, so " excludes[pair] " would be left out"; exit 1
                }
            }
        }' "$eb_notes/asked" "$eb_project_lock"
}

# Poetry makes a missing environment from the `python` on PATH. One of another version, or one
# that a kill left half made, is removed for that.
eb_poetry_prepare() {
    local base now
    IFS= read -r base <"$eb_notes/base" && mkdir -p -- "$eb_poetry_scratch/bin" &&
        ln -sf -- "${base#* }" "$eb_poetry_scratch/bin/python" || return
    now=$(eb_poetry_describe "$eb_prefix/bin/python")
    if [ "${now%% *}" = "${base%% *}" ] && { [ -z "$eb_interrupted" ] || [ -s "$eb_prefix/bin/activate" ]; }; then
        eb_poetry_clear_remains
    elif [ -L "$eb_prefix" ]; then
        "${base#* }" -I -m venv --clear --without-pip "$eb_project_real"
    else
        rm -f -- "$eb_prefix/pyvenv.cfg" && rm -rf -- "$eb_prefix"
    fi
}

# Poetry writes into the files that it finds, and these are also the files of the saved copy. So the
# files of a package that has lost its record are removed, with what a killed uninstall set aside.
eb_poetry_clear_remains() {
    local site IFS="$eb_nl"
    eb_python_sites "$eb_prefix"
    for site in $eb_sites; do rm -rf -- "${site:?}"/~*; done
    { cat -- "$eb_notes/asked" && eb_python_listing && cat -- "$eb_notes/files.$eb_project_slot" "$eb_notes/found" 2>/dev/null; } |
        awk -F '\t' 'function name(entry) { sub(/-.*/, "", entry); gsub(/[._]/, "-", entry); return tolower(entry) }
            NF == 2 { if (name($1) in lacking) print $2; next }
            sub(/^dist /, "") { delete lacking[name($0)]; next }
            { sub(/==.*/, ""); lacking[$0] }' | tr '\n' '\000' | (cd -- "$eb_prefix" && xargs -0 rm -f --)
}

# One run of Poetry, whose output is also in the file `log`.
eb_poetry_sync() {
    local status command=install
    [ -z "$eb_project_prune" ] || command=sync
    rm -f -- "$eb_poetry_scratch/seen" && eb_poetry_prepare || return
    status=$({ {
        export PATH="$eb_poetry_scratch/bin:$PATH" PYTHONPATH="$eb_poetry_scratch${PYTHONPATH:+:$PYTHONPATH}" \
            ENVBOOT_PREFIX="$eb_prefix" ENVBOOT_BUILDS="$builds"
        eb_poetry_call '' "$command" "$@"
        echo $? >&4
    } | tee "$eb_poetry_scratch/log" >&5; } 4>&1)
    eb_python_sites "$eb_prefix"
    return "${status:-1}"
} 5>&1

# The file poetry-builds, beside the notes of all environments, says which torch each wheel in
# Poetry's cache was built for. Removes the wheels for another torch than this, and prints the
# entries that may have been built for one.
eb_poetry_stale_builds() {
    local torch="$1" entry seen wheel site="${eb_sites%%"$eb_nl"*}"
    [ -n "$torch" ] && [ -s "$builds" ] || return 0
    awk '{ entry = $0; sub(/.*\//, "", entry); split(entry, parts, "-"); last[parts[1] "-" parts[2]] = $0 }
        END { for (entry in last) print entry ".dist-info", last[entry] }' "$builds" | while read -r entry seen wheel; do
        if [ ! -d "$site/$entry" ] || [ "${entry%%-*}" = torch ]; then continue; fi
        [ "$seen" = "${torch%%:*}" ] || rm -f -- "$wheel"
        if [ -n "$(find "$site/$entry/INSTALLER" -newer "$eb_notes/before.project")" ]; then
            [ "$seen" = "${torch%%:*}" ] || echo "$entry"
        elif [ "$torch" != "$(cat -- "$eb_notes/torch")" ]; then
            echo "$entry"
        fi
    done | grep -Fxv -e "$(eb_poetry_unasked_entries)"
}

eb_poetry_install() {
    local torch stale builds="${eb_notes%/*}/poetry-builds"
    eb_poetry_make_scratch && printf %s "$1" >"$eb_poetry_scratch/sitecustomize.py" || return
    shift 2
    if ! eb_poetry_sync "$@"; then
        torch=$(eb_python_torch)
        # Unless it depends on torch, an extension is built while torch is being installed.
        [ -n "$torch" ] && grep -qsvxF -e "${torch%%:*}" "$eb_poetry_scratch/seen" || eb_poetry_fail || return
        eb_poetry_sync "$@" || eb_poetry_fail || return
    fi
    stale=$(eb_poetry_stale_builds "$(eb_python_torch)")
    [ -n "$stale" ] || return 0
    printf '%s\n' "$stale" | eb_project_forget
    # setuptools would link the objects of its last build again.
    printf '[build_ext]\nforce = 1\n' >"$eb_poetry_scratch/setup.cfg" || return
    export DIST_EXTRA_CONFIG="${DIST_EXTRA_CONFIG:-$eb_poetry_scratch/setup.cfg}"
    eb_poetry_sync "$@" || eb_poetry_fail
}

# Prints "PACKAGE: REASON" for the first package that Poetry could not get. The reason follows the name
# of an exception.
eb_poetry_unavailable() {
    awk '{ $1 = $1 }
        is_next && $0 != "" { reason = $0; is_next = 0 }
        /^[A-Z][A-Za-z]+$/ { is_next = 1 }
        sub(/^(\| )?Unable to find installation candidates for /, "") { print $0 ": its index has no file for this host"; exit }
        /^Cannot install [^ ]+\.$/ { print substr($3, 1, length($3) - 1) ": " reason; exit }' "$eb_poetry_scratch/log"
}

# Poetry's last lines do not name the cause. After one failure it installs no more, so a build may
# lack torch only for that reason.
eb_poetry_fail() {
    local package
    package=$(eb_poetry_unavailable)
    [ -z "$package" ] || eb_fail "Poetry cannot install $package" \
        "See that the host reaches the package's index. If the file is gone, run \`poetry update ${package%%[ :]*}\` and bring the new lock."
    package=$(sed -n 's/.* --use-pep517 [^"]*"\([^ "]*\).*/\1/p' "$eb_poetry_scratch/log" | head -n 1)
    if [ -n "$package" ] && grep -qsx none "$eb_poetry_scratch/seen"; then
        eb_fail "$package needs torch to build, and Poetry had not installed torch" \
            "Choose an extra that has torch. Or leave $package out, and add it in a \`pip\` step with \`build_isolation: false\`."
    elif [ -n "$package" ]; then
        eb_fail "Poetry cannot build $package from its source" \
            "The build's output says why. Put the steps that bring its compiler, CUDA or headers above this one."
    elif grep -q 'The current project could not be installed' "$eb_poetry_scratch/log"; then
        eb_fail "Poetry cannot install $eb_project itself: $(sed -n 's/.*could not be installed: //p' "$eb_poetry_scratch/log")" \
            "If the project is not a package, give the step \`args: [--no-root]\`."
    fi
    return 1
}

eb_poetry_unasked_entries() {
    eb_python_listing | awk 'NR == FNR { sub(/==.*/, ""); asked[$0]; next }
        { name = tolower($2); sub(/-.*/, "", name); gsub(/[._]+/, "-", name); if (!(name in asked)) print $2 }' "$eb_notes/asked" -
}

eb_poetry_unasked() {
    echo '*'
    eb_poetry_unasked_entries | sed 's/-.*//'
}

# Poetry follows VIRTUAL_ENV, which the shells have.
eb_poetry_activation() {
    :
}
