#!/bin/bash
# Exits with 3, and pushes nothing, if the branch on GitHub has commits that are not the task's.
cd "$1" || exit
url=$2 commit=$3 branch=$4 tip=$5 delivered=$6 own_branch=$7 base=$8

contains() { git merge-base --is-ancestor "$2" "$1" 2>/dev/null; }

is_replaceable() {
  if [ -z "$tip" ] || [ "$tip" = "$delivered" ] || contains "$commit" "$tip"; then return 0; fi
  # The agent may have pushed work that it has rewritten since.
  ! contains "$base" "$tip" && [[ $(git reflog show --format=%H "refs/heads/$own_branch" --) == *"$tip"* ]]
}

is_replaceable || exit 3
# No hook runs, so the Git LFS objects that the pre-push hook would upload are sent first.
[ ! -d .git/lfs/objects ] || git lfs push "$url" "$commit"
git push -q --no-verify --no-follow-tags --force-with-lease="refs/heads/$branch:$tip" "$url" "$commit:refs/heads/$branch"
