#!/bin/sh
# Usage: WORKSPACE SETUP, with the fixture's files as a tar archive on standard input.
cd "$1" || exit
tar -xmo
cat >/dev/null
git init -q -b main
git add -A
# With a fixed date, both arms see the same commit.
GIT_AUTHOR_DATE=2024-01-08T09:00:00Z GIT_COMMITTER_DATE=2024-01-08T09:00:00Z git commit -q --allow-empty -m 'Start the project'
sh -euc "$2"
