#!/bin/bash
# Exits with 1 if nothing is found, and with 3 if the paths cover no file.
cd "$1" || exit 2
commit=$2 pattern=$3 over=$4
shift 4
# git's own listing would take a pattern for a path.
names=$(git -c core.quotePath=false diff --name-only "$(git hash-object -t tree /dev/null)" "$commit" -- "$@")
[ -n "$names" ] || exit 3
if [ "$over" = names ]; then grep -iE -m 3 -e "$pattern" <<<"$names"
else git grep -IinE -m 1 -e "$pattern" "$commit" -- "$@"; fi
