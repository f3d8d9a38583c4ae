#!/bin/sh
# Prints, with commas between: the memory, process and CPU limits (from cgroup v2, or else v1), the time,
# and the free blocks and block size of the fuller of / and $1.
cd /sys/fs/cgroup || true
first() { cat "$@" 2>/dev/null | head -n 1 | cut -d' ' -f1; }
limits=$(first memory.max memory/memory.limit_in_bytes),$(first pids.max pids/pids.max),$(first cpu.max cpu/cpu.cfs_quota_us)
echo "$limits,$(date +%s),$(stat -f -c '%a,%S' / "$1" | sort -n | head -n 1)"
