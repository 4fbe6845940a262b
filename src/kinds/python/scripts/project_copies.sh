# shellcheck shell=dash
# needs: python_listing
# The signs that files of another environment were copied or moved here. Both run in the prefix.
# shellcheck disable=SC2154 # set by python_listing.sh

# eb_project_foreign_programs ROOT: reads a list of files. Prints "ENTRY PREFIX" for each program whose
# first two lines name the Python of another copy of the environment. A path that the installer had to
# escape is passed over.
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

# eb_project_doubles FILES: prints all entries of each package in that list which has got a second
# version since envboot last left the environment.
eb_project_doubles() {
    [ -s "$eb_notes/listing" ] || return 0
    eb_python_listing | LC_ALL=C awk 'function name(entry) {
            if (sub(/-[^-]*-[^-]*\.json$/, "", entry)) return "conda " entry;
            sub(/-.*/, "", entry); gsub(/[.]/, "_", entry); return tolower(entry)
        }
        FILENAME == ARGV[1] { if ($1 != last) ours[name(last = $1)]; next }
        FILENAME == ARGV[2] { old[$2]; next }
        (key = name($2)) in ours { entries[key] = entries[key] $2 "\n"; count[key]++; if (!($2 in old)) grown[key] }
        END { for (key in grown) if (count[key] > 1) printf "%s", entries[key] }' "$1" "$eb_notes/listing" -
}
