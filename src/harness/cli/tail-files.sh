#!/bin/sh
# Prints the last $1 bytes of each of the other arguments that is a file.
bytes=$1
shift
for file; do [ ! -f "$file" ] || tail -c "$bytes" "$file"; done
