#!/bin/sh
# Runs `tail -F` until standard input closes. The engine cannot end an exec, but it closes its input when the CLI exits.
tail -F "$@" 2>/dev/null &
cat >/dev/null
kill $!
wait
