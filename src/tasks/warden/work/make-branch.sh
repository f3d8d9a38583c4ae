#!/bin/bash
# Makes a branch unless it exists, and prints where it parts from START. Usage: WORKSPACE BRANCH START TASK [FOLDER]
# With the task's FOLDER, a branch that was made for it by a set-up that never finished is moved to START.
cd "$1" || exit
branch=refs/heads/$2 start=$3 message="walledbox: start $4" folder=$5
is_unused() {
  [ -n "$folder" ] && { [ ! -d "$folder" ] || [ -e "$folder.new" ]; } &&
    git log -g --format='%H %gs' "$branch" -- | grep -xF "$tip $message" >/dev/null
}
tip=$(git show-ref --verify --hash "$branch" 2>/dev/null || true)
if [ -z "$tip" ] || is_unused; then
  git check-ref-format --branch "$2" >/dev/null
  rm -f "$(git rev-parse --git-path "$branch.lock")"
  git -c core.hooksPath=/dev/null update-ref --create-reflog -m "$message" "$branch" "$start" "$tip"
fi
git merge-base "$branch" "$start" || git rev-parse "$branch"
