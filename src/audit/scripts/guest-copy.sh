#!/bin/bash
# Makes a clone at a commit that belongs to the guest and has no remote, and a home folder beside it.
workspace=$1 folder=$2 commit=$3 guest=$4
cd "$workspace" || exit
# The diff makes a partial clone fetch the commit's files, which the guest's clone could not do.
git diff --shortstat "$(git hash-object -t tree /dev/null)" "$commit" >/dev/null
rm -rf "$folder"
mkdir -p "$folder.home"
git clone -q --no-hardlinks --no-checkout "$workspace" "$folder"
git -C "$folder" checkout -q --detach "$commit"
git -C "$folder" remote remove origin
chown -R "$guest:$guest" "$folder" "$folder.home"
