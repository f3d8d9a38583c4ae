#!/bin/sh
# Prints one line for each answer. Arguments: the door's table, the gate's name, and the address to ask.
ip -json link show
# The rules are counted, not printed: what their sets hold is the box's doing.
nft --terse "list table $1" 2>/dev/null | grep -cw reject
curl -q -s --noproxy '*' --max-time 5 -H "Host: $2" "$3" | head -c 4096
