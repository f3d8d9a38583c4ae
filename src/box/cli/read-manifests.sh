#!/bin/sh
# Prints the name and the first $2 bytes of up to 20 files here whose names match $1, each followed by a NUL.
printf '%s\n' * | grep -E "$1" | head -n 20 | while read -r file; do
  printf '%s\0' "$file"
  head -c "$2" "$file" | tr -d '\0'
  printf '\0'
done
