#!/bin/bash
cd "$1" || exit
branch=$2 message=$3
rm -f "$(git rev-parse --git-path index.lock)"
git add -A
git diff --cached --quiet || git commit -q -m "$message"
[ "$(git symbolic-ref -q --short HEAD)" = "$branch" ] || git checkout -q -B "$branch"
