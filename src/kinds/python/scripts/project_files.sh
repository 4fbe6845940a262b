# shellcheck shell=dash
# needs: project_damage project_state python_change reach
# The files of a project's packages: listing them, and removing what is only half there.
# shellcheck disable=SC2154 # set by the scripts above

# Prints the path in the prefix of each package's record, except for those of pip. With
# eb_project_is_exact, those too.
eb_project_records() {
    local site entry installer IFS="$eb_nl"
    for entry in "$eb_prefix"/conda-meta/*.json; do
        [ ! -e "$entry" ] || printf '%s\n' "${entry#"$eb_prefix"/}"
    done
    for site in $eb_sites; do
        for entry in "$site"/[!~]*.dist-info; do
            installer=''
            { read -r installer <"$entry/INSTALLER"; } 2>/dev/null
            [ ! -d "$entry" ] || [ "$installer${eb_project_is_exact-}" = pip ] || printf '%s\n' "${entry#"$eb_prefix"/}"
        done
    done
}

# Turns such paths into the lines of the note `files`. Python's caches aside.
eb_project_files() {
    # shellcheck disable=SC2016 # awk's variables
    LC_ALL=C awk 'function put(path, folder, name) {
        if (path ~ /\.pyc$/ || path ~ /["\\\t]/) return;
        name = parts[split(path, parts, "/")]; folder = substr("./" path, 1, length(path) - length(name) + 1);
        print entry "\t" folder "//" name;
        if (inside) from_conda[folder]
    }
    function within(path) { return index(path, ENVIRON["PWD"] "/") == 1 ? substr(path, length(ENVIRON["PWD"]) + 2) : "\"" }
    {
        entry = site = $0; sub(/.*\//, "", entry); sub(/[^\/]*$/, "", site); inside = 0;
        if (entry ~ /\.json$/) {
            put($0);
            while ((getline line <$0) > 0) {
                if (line ~ /^ *\]/) inside = 0;
                if (inside) { sub(/^ *"/, "", line); sub(/",?$/, "", line); put(line) }
                if (line ~ /^ *"files": \[$/) inside = 1
            }
            close($0); next
        }
        installer = ""; getline installer <($0 "/INSTALLER"); close($0 "/INSTALLER");
        if (installer == "conda" || ("./" $0) in from_conda) next;
        put($0 "/RECORD");
        while ((getline line <($0 "/RECORD")) > 0) {
            line = substr(line, 1, index(line ",", ",") - 1);
            if (line != "") put(line ~ /^\// ? within(line) : site line)
        }
        close($0 "/RECORD")
    }'
}

# eb_project_forget: removes the record of each entry that stdin names, so that the tool installs it anew.
eb_project_forget() {
    local entry site IFS="$eb_nl"
    while read -r entry; do
        echo "repairing $entry"
        for site in $eb_sites "$eb_prefix/conda-meta"; do rm -rf -- "${site:?}/${entry:?}"; done
    done
}

# After a kill. An installer names itself in a package's RECORD when all else is written.
eb_project_forget_unfinished() {
    local record
    eb_project_records | while IFS= read -r record; do
        [ -n "$(find "$eb_prefix/$record" -prune -newer "$eb_notes/before.project")" ] || continue
        case $record in *.json) grep -qs '^}' "$eb_prefix/$record" && continue ;; esac
        if grep -qs '/INSTALLER,' "$eb_prefix/$record/RECORD" && [ -s "$eb_prefix/$record/METADATA" ]; then continue; fi
        ! grep -qsx conda "$eb_prefix/$record/INSTALLER" || continue
        printf '%s\n' "${record##*/}"
    done | eb_project_forget
}

# After a kill. uv, which is also inside pixi, writes each file under such a name first.
eb_project_remove_temporaries() {
    local site IFS="$eb_nl"
    for site in $eb_sites "$eb_prefix/bin"; do
        find "$site" -name '.tmp??????' -type f -newer "$eb_notes/before.project" -exec rm -f -- {} + 2>/dev/null
    done
}

# After a kill, in the prefix: removes the files of old versions that no package has any more.
eb_project_remove_strays() {
    local site IFS="$eb_nl" old="$eb_notes/files.$eb_project_slot"
    [ -s "$old" ] || return 0
    {
        eb_project_records
        for site in $eb_sites; do printf '%s\n' "${site#"$eb_prefix"/}"/*.dist-info; done
    } | eb_project_files | awk -F '\t' 'NR == FNR { kept[$2]; next } !($2 in kept) { print $2 }' - "$old" |
        while IFS= read -r site; do
            [ ! -f "$site" ] || { rm -rf -- "$site" "${site%//*}/__pycache__" && rmdir -p -- "${site%//*}" 2>/dev/null; }
        done
    return 0
}

# Turns a list of files into paths from eb_project_origin. Short paths are quicker to look at, and nearly
# all files are in the site, at lib/pythonX.Y/site-packages.
eb_project_short_paths() {
    LC_ALL=C awk -F '\t' -v "site=.${eb_project_origin#"$eb_prefix"}/" '{
        below = index($2, site) == 1 ? substr($2, length(site) + 1) : "";
        print site == "./" ? $2 : below ~ /^[A-Za-z_]/ ? below : "../../../" $2
    }'
}

# Lists the lock's packages in the note `owned`, their files in `found`, and the files that are gone
# in `gone`. It moves to the prefix.
eb_project_survey() {
    local unasked eb_project_is_exact=''
    eb_python_sites "$eb_prefix"
    unasked=$("eb_${eb_project_tool}_unasked" "$@")
    case $unasked in '*'*) eb_project_is_exact=1 ;; esac
    cd -- "$eb_prefix" || return
    eb_project_find_origin
    eb_project_records | awk -v "unasked= $(printf %s "$unasked" | tr '\nA-Z._' ' a-z--') " '{
        name = tolower($0); sub(/.*\//, "", name); sub(/-.*/, "", name); gsub(/[._]/, "-", name);
        if (/\.json$/ || !index(unasked, " " name " ")) print
    }' >"$eb_notes/owned" || return
    if [ -z "$(eb_project_list_and_look)" ]; then
        : >"$eb_notes/gone"
    else
        eb_project_files <"$eb_notes/owned" >"$eb_notes/found" && eb_project_missing <"$eb_notes/found" >"$eb_notes/gone"
    fi
}

# As a rule all files are there, which ls can tell while the note `found` is being written. Prints
# something if one is gone, or if anything else fails.
eb_project_list_and_look() {
    { eb_project_files <"$eb_notes/owned" || echo failed >&4; } | { tee -- "$eb_notes/found" || echo failed >&4; } |
        eb_project_short_paths | tr '\n' '\000' | (cd -- "$eb_project_origin" && exec xargs -0 -P 4 ls -fd) || echo failed >&4
} 4>&1 >/dev/null 2>&1

# After a survey: prints the entries that have lost a file. Some packages name files that they never had.
eb_project_damaged() {
    [ -s "$eb_notes/gone" ] || return 0
    { cat -- "$eb_notes/absent.$eb_project_slot" 2>/dev/null; echo -; } | grep -Fxv -f - "$eb_notes/gone" | cut -f 1
}

eb_project_is_on_server() {
    eb_reach_begin
    [ -n "$eb_network" ] && { ! eb_reach "$eb_prefix" || [ "$eb_answering" != "$eb_nl" ]; }
}

# After a survey: keeps it for eb_project_damage.
eb_project_keep_survey() {
    local slot="$eb_project_slot"
    if [ -s "$eb_notes/gone" ]; then
        LC_ALL=C grep -Fxv -f "$eb_notes/gone" "$eb_notes/found" >"$eb_notes/files.$slot" || [ $? = 1 ] || return
        rm -f -- "$eb_notes/found"
    else
        mv -f -- "$eb_notes/found" "$eb_notes/files.$slot" || return
    fi
    mv -f -- "$eb_notes/gone" "$eb_notes/absent.$slot" || return
    # A head start comes before the engine has asked whether a file server still answers.
    if eb_project_is_on_server; then rm -f -- "$eb_notes/origin"; else eb_python_write origin "$eb_prefix$eb_nl$eb_project_origin"; fi
    eb_project_short_paths <"$eb_notes/files.$slot" | LC_ALL=C awk -F // 'BEGIN { print "." } !seen[$1]++ { print $1 }' |
        tr '\n' '\000' >"$eb_notes/folders.$slot"
}
