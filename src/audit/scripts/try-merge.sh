#!/bin/bash
# A trial merge in a worktree, because Ubuntu 22.04's git is too old for `merge-tree --write-tree`.
workspace=$1 ours=$2 theirs=$3
git() { command git -c core.hooksPath=/dev/null -c rerere.enabled=false "$@"; }
trial=$(mktemp -d)
trap 'git -C "$workspace" worktree remove --force "$trial"' EXIT
git -C "$workspace" worktree add -q --detach "$trial" "$ours"
git -C "$trial" merge -q --no-commit --no-ff "$theirs" >&2 || { git -C "$trial" diff --name-only --diff-filter=U; exit 1; }
