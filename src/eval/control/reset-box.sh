#!/bin/sh
# Usage: mark|check WORKSPACE IGNORED... Empties the folders in which a cell may write. Then it either marks the box as
# clean, or prints a file that has changed anywhere else since that mark.
mark=/run/walledbox-eval-clean mode=$1 scratch="$2 /root /home /srv /tmp /var/tmp /dev/shm"
shift 2
# The warden starts the box's syslog a moment after the box, which would look like a cell's doing.
[ "$mode" = check ] || walledbox service start-all
# shellcheck disable=SC2046,SC2086 # No path here holds a space.
{
  find $scratch -mindepth 1 -delete
  [ "$mode" = check ] || exec touch "$mark"
  find / /var -xdev \( $(printf -- '-path %s -o ' $scratch "$@" /run) -path /dev \) -prune -o -cnewer "$mark" -print -quit
}
