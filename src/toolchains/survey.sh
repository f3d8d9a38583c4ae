#!/bin/bash
# Prints what decides a box's toolchains. Usage: TOP MAX_BYTES PATH...
# The lines are `has TOOL WORDS`, and `file NUMBER BASE64` for each path that exists, counted from 0.
top=$1 max=$2
shift 2
# Within a project, `go` would download the version that go.mod names.
cd /
echo "has node $(node --version)"
echo "has python $(python3 --version)"
echo "has go $(go version)"
number=0
for path; do
  [ ! -f "$top/$path" ] || echo "file $number $(head -c "$max" "$top/$path" | base64 -w 0)"
  number=$((number + 1))
done
