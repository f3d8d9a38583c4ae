#!/bin/bash
cd "$1" || exit
url=$2 commit=$3 branch=$4
# No hook runs, so the Git LFS objects that the pre-push hook would upload are sent first.
[ ! -d .git/lfs/objects ] || git lfs push "$url" "$commit"
git push -q --no-verify "$url" "$commit:refs/heads/$branch"
