#!/bin/sh
# Prints how many commits of a repository are on no remote and how many of its files have uncommitted changes, and
# then the names of the first of those files.
cd "$1" && commits=$(git rev-list --count --ignore-missing HEAD --branches --not --remotes) || exit
changes=$(git --no-optional-locks status --porcelain --untracked-files=normal) || exit
echo "$commits $(printf %s "$changes" | grep -c .)"
printf '%s\n' "$changes" | head -n 10 | cut -c 4-200
