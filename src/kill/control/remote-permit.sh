#!/bin/sh
# Changes a remote engine's permit. Arguments: what to do, and the permit's file. Its text comes on standard input.
permit=$2
# This file tells a withdrawn permit from one that was never granted, whichever machine asks.
granted=${permit%/*}/granted
grant() { cat >"$permit.new"; mv "$permit.new" "$permit"; }
case $1 in
  ensure) [ -e "$granted" ] || { grant; cp "$permit" "$granted"; }; [ -e "$permit" ] || echo killed ;;
  withdraw) rm -f "$permit"; sync "${permit%/*}" ;;
  restore) [ -e "$permit" ] || { grant; echo restored; } ;;
esac
