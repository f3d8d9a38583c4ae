#!/bin/sh
# Lists files that are deleted but still open. Root in the box may look at a process's files only as that process's user.
for owner in $(stat -c %u:%g /proc/[0-9]* | sort -u); do
  setpriv --reuid "${owner%:*}" --regid "${owner#*:}" --clear-groups find /proc/[0-9]*/fd -lname '/* (deleted)' \
    ! -lname '/memfd:*' ! -lname '/dev/*' ! -lname '/run/*' -exec stat -L -c '%d:%i %h %b' {} +
done 2>/dev/null
