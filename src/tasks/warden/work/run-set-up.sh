#!/bin/bash
# Runs a set-up command as `start` does. Usage: FOLDER SECONDS LINE
# One runs at a time in the box, since many use a tool that allows no second, as apt does.
cd "$1" || exit
export DEBIAN_FRONTEND=noninteractive
exec flock --close /run/walledbox-setup.lock timeout --kill-after=5 "$2" /bin/sh -c "$3" </dev/null 2>&1
