# shellcheck shell=dash
# needs: project_files
# Finds the packages that a move or a copy of the project has broken, which its tool does not notice.
# shellcheck disable=SC2154 # set by project.sh and the scripts above

# After a survey: prints the entries whose programs start the Python of another copy of the environment.
# If one is a conda package, it prints all of those, since any of their files may have the old path in it.
eb_project_moved() {
    local moved
    [ "$eb_project_undo" != remove ] || return 0
    [ "$(head -n 1 "$eb_notes/places.$eb_project_slot" 2>/dev/null)" != "$(head -n 1 "$eb_notes/places")" ] || return 0
    moved=$(eb_project_interpreters | while read -r entry path; do
        # shellcheck disable=SC3013 # dash, ash and bash all have -ef
        [ "$path" -ef "$eb_prefix" ] || printf '%s %s\n' "$entry" "$path"
    done)
    [ -n "$moved" ] || return 0
    eb_warn "the environment was made in $(printf '%s\n' "$moved" | sed 's/^[^ ]* //; q'), so the lock's packages are corrected" \
        "bin/activate and programs that you installed by hand keep the old path. For new ones, remove $eb_prefix and apply again."
    printf '%s\n' "$moved" | cut -d ' ' -f 1
    case $moved in *.json\ /*) sed -n 's|^conda-meta/||p' "$eb_notes/owned" ;; esac
}

# Prints "ENTRY PREFIX" for each program whose first two lines name the Python of such an environment.
# A path that the installer had to escape is passed over.
eb_project_interpreters() {
    LC_ALL=C grep -F /bin// "$eb_notes/found" | FOLDER=${eb_prefix#"$eb_project_root"} LC_ALL=C awk -F '\t' '{
        at = (getline line <$2) > 0 && line ~ /^#!/ && (line != "#!/bin/sh" || (getline line <$2) > 0);
        close($2);
        if (!at || !(at = index(line, ENVIRON["FOLDER"] "/bin/python"))) next;
        line = substr(line, 1, at - 1); sub(/^[^\/]*/, "", line);
        if (line !~ /[\\"\047]/) print $1, line ENVIRON["FOLDER"]
    }'
}
