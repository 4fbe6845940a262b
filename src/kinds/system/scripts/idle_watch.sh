# shellcheck shell=dash
# It is written to the host, where a timer calls it.

# Prints the CPUs' busy and total ticks since the boot. Waiting for a disk counts as work.
eb_machine_ticks() {
    local user nice system idle iowait irq softirq steal
    read -r _ user nice system idle iowait irq softirq steal _ </proc/stat
    user=$((user + nice + system + iowait + irq + softirq))
    echo "$user $((user + idle + steal))"
}

# The same for a container, whose /proc/stat is about its neighbours too. It may see hundreds of CPUs that it
# cannot use, so the total is that of at most 8.
eb_container_ticks() {
    cat /proc/[0-9]*/stat 2>/dev/null |
        awk '{ sub(/.*\) /, ""); busy += $12 + $13 + $14 + $15 } END { printf "%.0f ", busy }'
    awk -v cpus="$(nproc)" '{ printf "%.0f\n", $1 * 100 * (cpus < 8 ? cpus : 8) }' /proc/uptime
}

eb_network_bytes() {
    local place
    for place in /sys/class/net/*; do
        [ "${place##*/}" = lo ] || cat "$place/statistics/rx_bytes" "$place/statistics/tx_bytes" 2>/dev/null
    done | awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}

# Prints a number that changes when someone types in a terminal, when `envboot run` starts a command,
# and when a program that copies files gets on.
eb_signs_of_use() {
    local name
    {
        stat -c %X /dev/pts/[0-9]*
        stat -c %Y /root/.local/state/envboot/runs-1/* /home/*/.local/state/envboot/runs-1/*
        grep -lxE 'rsync|scp|sftp-server|tar|rclone' /proc/[0-9]*/comm | while read -r name; do
            grep char "${name%comm}io"
        done
    } 2>/dev/null | sha256sum | cut -d ' ' -f 1
}

# eb_gpu_is_busy BELOW: a GPU that gives no reading may be working. So may any other accelerator that a
# process has open, such as a TPU.
eb_gpu_is_busy() {
    local use devices='accel|vfio/[0-9]|kfd|nvidia[0-9]'
    if command -v nvidia-smi >/dev/null; then
        use=$(timeout -k 5 30 nvidia-smi --query-gpu=utilization.gpu --format=csv,noheader,nounits 2>/dev/null) || return 0
        echo "$use" | awk -v below="$1" '$1 !~ /^[0-9]+$/ || $1 + 0 >= below + 0 { busy = 1 } END { exit !busy }'
    else
        # shellcheck disable=SC2010 # BusyBox's find cannot match a link's target
        ls -l /proc/[0-9]*/fd 2>/dev/null | grep -qE -- "-> /dev/($devices)"
    fi
}

# eb_idle_watch SECONDS BELOW HOLD_FILE machine|container: takes one reading, and succeeds if all of them
# were idle for SECONDS. A transfer is 50 kB a second. The state is in /run, so each boot starts anew.
eb_idle_watch() {
    local state=/run/envboot-idle-stop now ticks busy total bytes signs since old_busy old_total old_bytes old_signs last
    read -r now _ </proc/uptime
    now=${now%.*}
    ticks=$("eb_$4_ticks") bytes=$(eb_network_bytes) signs=$(eb_signs_of_use)
    busy=${ticks% *} total=${ticks#* }
    if ! { read -r since old_busy old_total old_bytes old_signs last <"$state"; } 2>/dev/null ||
        [ "$signs" != "$old_signs" ] || [ -e "$3" ] || [ "$busy" -lt "$old_busy" ] ||
        [ $(((busy - old_busy) * 100)) -ge $(((total - old_total) * $2)) ] ||
        [ $((bytes - old_bytes)) -gt $(((now - last) * 50000)) ] || eb_gpu_is_busy "$2"; then
        since=$now
    fi
    echo "$since $ticks $bytes $signs $now" >"$state"
    [ $((now - since)) -ge "$1" ] && echo "The machine has been idle for $((now - since)) seconds."
}
