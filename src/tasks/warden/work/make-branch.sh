#!/bin/bash
# Makes a branch unless it exists, and prints where it parts from START. Usage: WORKSPACE BRANCH START
cd "$1" || exit
branch=refs/heads/$2 start=$3
if ! git show-ref -q --verify "$branch"; then
  git check-ref-format --branch "$2" >/dev/null
  rm -f "$(git rev-parse --git-path "$branch.lock")"
  git -c core.hooksPath=/dev/null update-ref -m 'walledbox: start a task' "$branch" "$start" ''
fi
git merge-base "$branch" "$start" || git rev-parse "$branch"
