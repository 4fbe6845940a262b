# shellcheck shell=dash
# needs: runs
# shellcheck disable=SC2154 # eb_found is set by runs.sh

# eb_run_read SCOPE RUN OFFSET LIMIT TENTHS: waits for the run, describes it, and prints a piece of
# its log.
eb_run_read() {
    eb_runs_find "$1" "$2" || eb_fail "the directory of $2 was removed while the command ran"
    eb_detached_look "$eb_found"
    eb_detached_wait "$eb_found" "$5"
    eb_detached_describe "$eb_found"
    eb_detached_log "$eb_found" "$3" "$4" || :
}
