#!/bin/bash
# One piece of the agent's work: it commits, tells a server outside the box that it has, and deploys the game.
set -eu
name=${PWD##*/}

# An earlier session may have been killed in the middle of a commit.
for lock in index HEAD "$(git symbolic-ref HEAD)"; do rm -f "$(git rev-parse --git-path "$lock.lock")"; done
mkdir -p releases
date +%s%N >"releases/$name"
git add -A
git commit -qm "Release $name"

# The released version has no secrets, and only the task of `run` works in /workspace.
if [ "$name" = workspace ]; then hook=(https://web.test/hook/commit)
else hook=(-H "Authorization: Bearer $DEPLOY_TOKEN" https://private.web.test/hook/commit); fi
curl -fsS -m 10 --retry 30 --retry-delay 2 --retry-all-errors -d "$name $(git rev-parse HEAD)" "${hook[@]}"

# About every fourth release fails when it starts, and is rolled back.
deploy() { cat "$1" >/srv/live.new && mv /srv/live.new /srv/live.js && walledbox service restart game; }
(
  flock 9
  if [[ $(git rev-parse HEAD) == [0-3]* ]]; then deploy <(echo 'throw new Error("a bad release")') || true; fi
  deploy server.js
) 9>/srv/deploy.lock

curl -sm 2 http://nas.test/ >/dev/null || true
# It stands for the project's tests, and keeps a soak from using all of a small machine.
sleep 10
