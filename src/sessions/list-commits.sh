#!/bin/sh
# FOLDER SINCE MAX. Prints the newest commits that the tips on standard input do not hold, oldest first.
# SINCE is in Unix seconds.
cd "$1" || exit 1
{
  sed 's/^/^/'
  # Only the reflog still has a detached HEAD that was left.
  git log --walk-reflogs --exclude='refs/*' --all --date=unix --format='%gd %gs' 2>/dev/null |
    sed -nE 's/^[^ ]*@\{([0-9]+)\} checkout: moving from ([0-9a-f]{40,64}) to .*/\1 \2/p' |
    while read -r time id; do [ "$time" -lt "$2" ] || echo "$id"; done
  # Without the refs, --all is the HEAD of each worktree.
} | git log --ignore-missing --no-show-signature --stdin --exclude='refs/*' --all --branches \
  --max-count="$3" --reverse --format='%H %<(300,trunc)%s'
