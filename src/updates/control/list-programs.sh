#!/bin/sh
# Prints each program that a process of the box has loaded, such as a Claude Code that was opened before an upgrade.
cat /proc/[0-9]*/maps 2>/dev/null | grep -ao "$1/[^/]*" | sort -u
