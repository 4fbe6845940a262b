# shellcheck shell=dash
# needs: detached state
# shellcheck disable=SC2154 # set by the scripts above

# On a full disk a job can leave neither its complaint nor its status.
eb_job_disk_is_full() {
    local said
    said=$({ LC_ALL=C head -c 65536 /dev/zero >"$eb_dir/job/room"; } 2>&1)
    rm -f -- "$eb_dir/job/room"
    case $said in *'No space left'* | *'quota exceeded'*) ;; *) false ;; esac
}

# eb_job_follow ID KEEP OFFSET LIMIT TENTHS: waits for the job, describes it, and prints a piece of
# its log. ID may be "any". A log that has been read to its end is removed, unless the job failed, KEEP
# is "keep" and the disk has room. The status is 0 only when the job has succeeded and its log is read.
eb_job_follow() {
    local wanted="$1" keep="$2" offset="$3" limit="$4" disk=''
    eb_state
    eb_detached_look "$eb_dir/job"
    [ "$wanted" = any ] || [ "$wanted" = "$eb_detached_id" ] || return 1
    eb_detached_wait "$eb_dir/job" "$5"
    [ "$wanted" = any ] || [ "$eb_detached_state" = running ] || eb_detached_succeeded ||
        ! eb_job_disk_is_full || disk=full
    eb_detached_describe "$eb_dir/job" "$disk"
    # Only the run that started a private job knows which secrets to mask.
    case $wanted:$eb_detached_id in any:private-*) return 1 ;; esac
    eb_detached_log "$eb_dir/job" "$offset" "$limit" && [ "$eb_detached_state" != running ] || return 1
    if [ "$wanted" != any ] && { eb_detached_succeeded || [ "$keep$disk" != keep ]; }; then
        rm -f -- "$eb_dir"/job/log*
    fi
    eb_detached_succeeded
}
