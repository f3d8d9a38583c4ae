#!/bin/bash
# Prints the ignored files and folders of a worktree that a clean checkout lacks. Usage: WORKTREE CHECKOUT
cd "$1" || exit
git ls-files -z --others --ignored --exclude-standard --directory | while IFS= read -rd '' path; do
  [ -e "$2/$path" ] || echo "$path"
done
