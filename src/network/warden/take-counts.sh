#!/bin/sh
# Prints the table once for each bank of counters, on one line, and clears that bank while the rules count in the other.
# Usage: take-counts.sh TABLE SET...
set -eu
table=$1
shift
for banks in ab ba; do
  bank=${banks%?}
  nft "flush chain $table tally; add rule $table tally jump tally_${banks#?}"
  # The steps are apart, since within one command nft clears a set before it lists it.
  nft --json --numeric-protocol "list table $table"
  nft "$(for set in "$@"; do printf 'flush set %s %s_%s; ' "$table" "$set" "$bank"; done)"
done
