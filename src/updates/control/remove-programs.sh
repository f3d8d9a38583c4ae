#!/bin/sh
# Removes programs' folders, and prints their names. Arguments: where, and their names.
cd "$1" || exit
shift
old=$(mktemp -d .old-XXXXXX)
for name; do
  # A launch has just added or looked for this one, and may not have recorded it yet.
  [ -n "$(find "./$name" -maxdepth 0 -mmin +60)" ] || continue
  # It loses its name first, so that it is never seen half removed.
  mv -- "$name" "$old/"
  echo "$name"
done
rm -rf .old-*
