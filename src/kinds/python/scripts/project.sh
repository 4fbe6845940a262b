# shellcheck shell=dash
# needs: project_files project_moved python_enter tool_cache
# The two phases of a project's tool: a check that leaves the environment alone, and the install.
#
# A tool's NAME.sh needs this script and NAME_state, and defines eb_NAME as `eb_project_run NAME "$@"`.
# It also defines these functions. They run in the project's folder, get the step's options as their
# arguments, and return the tool's status. The tool is $eb_project_program.
#   eb_NAME_solve       Only for a project with no lock: writes one, or brings an older one up to date.
#                       The layer takes it out of the project again.
#   eb_NAME_check       Fails on a stale lock or a wrong choice. It pipes what would be installed, as
#                       NAME==VERSION lines, to eb_project_coming, as the last thing that it prints.
#   eb_NAME_install     Installs from the lock, and prunes if eb_project_prune is set. It may be called
#                       twice. The note `torch` has the torch that earlier builds saw, as
#                       eb_python_torch prints it, and `before.project` dates from before the install.
#   eb_NAME_unasked     Prints the names of installed packages that the lock did not ask for, if the tool
#                       can tell. Those that pip installed are taken to be such, unless the first
#                       line is *.
#   eb_NAME_locals      Prints the folders of the local packages in the lock at eb_project_pins.
#   eb_NAME_activation  Prints sh text that exports the environment's variables.
#   eb_NAME_caches      Only for a tool whose packages are fetched ahead: prints its cache's directory.
# shellcheck disable=SC2034,SC2154 # shared with the scripts above and below

# eb_project_run NAME (the eight more of eb_project_open) check|install|both PROGRAM KEY PYTHON_BIN UPDATE CHANGED OPTION...
eb_project_run() {
    local phase="${10}" key="${12}" update="${14}" changed="${15}"
    eb_project_open "$@"
    eb_project_program=${11}
    [ -z "${13}" ] || PATH=$PATH:${13}
    shift 15
    eb_state_make "${eb_notes#"$eb_dir"/}"
    cd -- "$eb_project" || exit
    eb_project_take_lock
    if [ "$phase" != install ]; then
        [ -z "$update" ] || rm -f -- "$eb_notes/solved"
        eb_project_clear_remains
        eb_project_with_lock eb_project_check "$@" || return
    fi
    [ "$phase" = check ] || eb_project_with_lock eb_project_install "$@"
}

# Runs a phase in a subshell, so that the next one does not get its variables.
eb_project_with_lock() {
    local status
    eb_project_lend_lock && ("$@")
    status=$?
    eb_project_take_lock
    return "$status"
}

eb_project_check() {
    eb_tool_cache_take "eb_${eb_project_tool}_caches"
    eb_project_solve "$@" && "eb_${eb_project_tool}_check" "$@"
}

# The packages that tell which CUDA the environment is about to get.
eb_project_coming() {
    local package list=''
    grep -E '^(torch|pytorch|cuda-version|cuda-toolkit|nvidia-cuda-runtime(-cu[0-9]+)?)==' | {
        while read -r package _; do
            [ "${package%%==*}" != torch ] || eb_note "torch ${package#*==}"
            list="$list $package"
        done
        [ -z "$list" ] || echo "about to install:$list"
    }
}

# A project with no lock has that of envboot's solve only while the tool runs. The note `lent` says so.
eb_project_lend_lock() {
    [ -n "$eb_project_unlocked" ] || return 0
    : >"$eb_notes/lent" || return
    [ ! -e "$eb_notes/solved" ] || cp -- "$eb_notes/solved" "$eb_project_lock"
}

eb_project_take_lock() {
    [ -z "$eb_project_unlocked" ] || rm -f -- "$eb_project_lock"
    [ ! -e "$eb_notes/lent" ] || rm -f -- "$eb_notes/lent"
}

eb_project_solve() {
    [ -z "$eb_project_unlocked" ] || { "eb_${eb_project_tool}_solve" "$@" && cp -- "$eb_project_lock" "$eb_notes/solved.new" &&
        mv -f -- "$eb_notes/solved.new" "$eb_notes/solved"; }
}

# Sets eb_project_real, the prefix without symlinks, and eb_project_copy.
eb_project_name_copy() {
    eb_project_real=$(readlink -f -- "$eb_prefix") || eb_project_real=$eb_prefix
    eb_project_copy=$eb_project_real.envboot-old
}

# What a killed install left that would mislead the tool.
eb_project_clear_remains() {
    grep -qsx 'pending project' "$eb_notes/receipts" || return 0
    eb_project_name_copy
    if [ ! -s "$eb_prefix/pyvenv.cfg" ] && [ ! -d "$eb_prefix/conda-meta" ]; then
        rm -rf -- "$eb_project_real"
        [ ! -d "$eb_project_copy" ] || [ -e "$eb_project_real" ] || mv -- "$eb_project_copy" "$eb_project_real"
    fi
    rm -rf -- "$eb_project_copy" "$eb_project_copy.part"
    eb_python_sites "$eb_prefix"
    eb_project_remove_temporaries
    eb_project_forget_unfinished
}

# A copy made of hard links costs little, and lets a failed install be taken back. Sets eb_project_undo.
eb_project_save() {
    local said
    eb_project_name_copy
    eb_project_undo=remove
    [ -e "$eb_prefix" ] || return 0
    eb_project_undo=''
    rm -rf -- "$eb_project_copy" "$eb_project_copy.part"
    if said=$(cp -al -- "$eb_project_real" "$eb_project_copy.part" 2>&1) && mv -- "$eb_project_copy.part" "$eb_project_copy"; then
        eb_project_undo=restore
        return
    fi
    rm -rf -- "$eb_project_copy.part"
    ! printf '%s\n' "$said" | grep -m 1 -e 'No space left' -e 'uota exceeded'
}

eb_project_take_back() {
    cd / || return
    if [ -n "$eb_project_undo" ]; then
        rm -f -- "$eb_project_real/pyvenv.cfg"
        # A mount point stays.
        rm -rf -- "$eb_project_real/conda-meta" "$eb_project_real" || return
        [ "$eb_project_undo" = remove ] || mv -- "$eb_project_copy" "$eb_project_real" || return
        [ -n "$eb_interrupted" ] || eb_python_note 'pending project'
    fi
    rm -f -- "$eb_notes/found" "$eb_notes/gone"
}

eb_project_install() {
    local status
    eb_python_write places "$(cd -P -- "$eb_project_root" && pwd && "eb_${eb_project_tool}_locals")"
    eb_project_digest places >/dev/null
    [ -s "$eb_notes/torch" ] || eb_python_write torch "$(eb_python_torch)"
    eb_python_begin project
    eb_project_save && (eb_project_fill "$@")
    status=$?
    [ "$status" = 0 ] || { eb_project_take_back; exit "$status"; }
    rm -rf -- "$eb_project_copy"
    eb_python_sites "$eb_prefix"
    if eb_python_was_touched project; then
        eb_python_recheck pip
    elif [ -z "$changed$eb_interrupted" ] && [ -z "$(find "$eb_project_script" -newer "$eb_notes/before.project")" ]; then
        eb_unchanged
    fi
    eb_python_write torch "$(eb_python_torch)"
    mv -f -- "$eb_notes/places" "$eb_notes/places.$eb_project_slot" || eb_python_cannot_write "$eb_notes"
    eb_python_end project 0 "$eb_project_slot " "$key ${eb_project_inputs:-none} $(sed 's|.*/||' "$eb_notes/owned" | tr '\n' ' ')"
}

# No tool looks inside a package that it has installed, so those that are damaged get a second round.
eb_project_fill() {
    local damaged
    eb_python_enter "$eb_prefix"
    "eb_${eb_project_tool}_install" "$@" && eb_project_survey "$@" || return
    damaged=$(eb_project_damaged; eb_project_moved; eb_project_doubles "$eb_notes/found")
    if [ -n "$damaged" ]; then
        printf '%s\n' "$damaged" | sort -u | eb_project_forget
        cd -- "$eb_project" && "eb_${eb_project_tool}_install" "$@" && eb_project_survey "$@" || return
    fi
    [ -z "$eb_interrupted" ] || eb_project_remove_strays
    [ ! -f pyvenv.cfg ] || [ -e bin/python3 ] || ln -sf python bin/python3 || return
    (cd -- "$eb_project" && eb_project_activate "$@") && eb_project_keep_survey
}

# Shells in the environment get the tool that made it.
eb_project_activate() {
    local text
    eb_activation_quote sh "${eb_project_link%/*}"
    text="export PATH=$eb_word:\"\$PATH\"$eb_nl$("eb_${eb_project_tool}_activation" "$@")" || return
    if [ "$(cat -- "$eb_project_script" 2>/dev/null)" != "$text" ] || [ "$(readlink -- "$eb_project_link")" != "$eb_project_program" ]; then
        mkdir -p -- "${eb_project_link%/*}" "${eb_project_script%/*}" && rm -f -- "$eb_project_script" &&
            ln -sfn -- "$eb_project_program" "$eb_project_link" && printf '%s\n' "$text" >"$eb_project_script"
    fi
}
