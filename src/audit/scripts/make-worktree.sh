#!/bin/bash
# The main checkout lends its objects and its list of branches, and nothing else.
workspace=$1 folder=$2 branch=$3 base=$4
[ -e "$folder/.git" ] && git -C "$folder" status >/dev/null && exit
rm -rf "$folder"
exec 9>/run/walledbox-worktree.lock
flock 9
cd "$workspace" || exit
git worktree prune
git show-ref -q --verify "refs/heads/$branch" || git branch --no-track "$branch" "$base"
git worktree add -q "$folder" "$branch"
