# shellcheck shell=dash
# shellcheck disable=SC2154 # eb_prefix is set by eb_python_open

# eb_project_foreign_programs ROOT: reads a list of files, in the prefix. Prints "ENTRY PREFIX" for each
# program whose first two lines name the Python of another copy of the environment. A path that the
# installer had to escape is passed over.
eb_project_foreign_programs() {
    LC_ALL=C grep -F /bin// | FOLDER=${eb_prefix#"$1"} LC_ALL=C awk -F '\t' '{
        at = (getline line <$2) > 0 && line ~ /^#!/ && (line != "#!/bin/sh" || (getline line <$2) > 0);
        close($2);
        if (!at || !(at = index(line, ENVIRON["FOLDER"] "/bin/python"))) next;
        line = substr(line, 1, at - 1); sub(/^[^\/]*/, "", line);
        if (line !~ /[\\"\047]/) print $1, line ENVIRON["FOLDER"]
    }' | while read -r entry path; do
        # shellcheck disable=SC3013 # dash, ash and bash all have -ef
        [ "$path" -ef "$eb_prefix" ] || printf '%s %s\n' "$entry" "$path"
    done
}
