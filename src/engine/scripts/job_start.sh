# shellcheck shell=dash
# needs: state detach
# shellcheck disable=SC2154 # set by the scripts above

# eb_job_start TIMER CANCEL SUPERVISOR PROGRAM: starts a job, and prints the path of its log. The lock
# allows one job at a time, so all use one directory. TIMER is empty if there is no timeout.
eb_job_start() {
    eb_state_make job
    rm -f -- "$eb_dir/job/log" "$eb_dir"/job/log.* "$eb_dir/job/status" "$eb_dir/job/pid" "$eb_dir/job/stopped" "$eb_dir/job/bell"
    true >"$eb_dir/job/log" || eb_fail "cannot write in $eb_dir/job"
    eb_detach "$eb_dir/job" "$3" "$4" || eb_fail "${eb_refusal:-its supervisor did not start; see $eb_dir/job/log}"
    [ -z "$1" ] || (exec >/dev/null 2>&1 && eb_spawn "$eb_dir/job" "$1" "$2")
    printf '%s\n' "$eb_dir/job/log"
}
