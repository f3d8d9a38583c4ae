#!/bin/bash
# Damages the state of a box whose volumes are mounted in the current folder, and prints the records that it damaged.
# Usage: empty|cut|zero MARKER [FILE...]
set -eu
how=$1
test -e ".$2"
shift 2

for file in journal/*.json ledger/*.json "$@"; do
  # Only the owner has a second copy of a secret, and the other two mark work as done and hold nothing.
  case $file in */secrets.json | */filled.json | */trusted.json) continue ;; esac
  [ -f "$file" ] || continue
  size=$(stat -c %s "$file")
  if [ "$how" = cut ]; then truncate --size=$((size / 2)) "$file"; else : >"$file"; fi
  [ "$how" != zero ] || truncate --size="$size" "$file"
  rm -f "$file.damaged"
  echo "$file"
done

for log in journal/events.jsonl ledger/spend.jsonl log/net.jsonl; do printf '{"format":1,"ti' >>"$log"; done
