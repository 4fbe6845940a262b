# shellcheck shell=dash
# needs: project_files
# Finds the packages that a move or a copy of the project has broken, which its tool does not notice.
# shellcheck disable=SC2154 # set by project.sh and the scripts above

# After a survey: prints the entries whose programs start the Python of another copy of the environment.
# If one is a conda package, it prints all of those, since any of their files may have the old path in it.
eb_project_moved() {
    local moved
    [ "$eb_project_undo" != remove ] || return 0
    moved=$(eb_project_foreign_programs "$eb_project_root" <"$eb_notes/found")
    [ -n "$moved" ] || return 0
    eb_warn "the environment was made in $(printf '%s\n' "$moved" | sed 's/^[^ ]* //; q'), so the lock's packages are corrected" \
        "bin/activate and programs that you installed by hand keep the old path. For new ones, remove $eb_prefix and apply again."
    printf '%s\n' "$moved" | cut -d ' ' -f 1
    case $moved in *.json\ /*) sed -n 's|^conda-meta/||p' "$eb_notes/owned" ;; esac
}
