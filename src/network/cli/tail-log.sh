#!/bin/sh
# Prints the last $1 bytes of a rotated log, whose current file is $2 and whose previous one is $3.
tail -qc "$1" "$3" "$2" 2>/dev/null | tail -c "$1"
