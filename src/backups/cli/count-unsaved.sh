#!/bin/sh
# Prints how many commits of a repository are on no remote, and how many of its files have uncommitted changes.
cd "$1" && commits=$(git rev-list --count --branches --not --remotes) &&
  echo "$commits $(git --no-optional-locks status --porcelain | wc -l)"
