#!/bin/bash
# Usage: CA_BYTES COMMAND. The input is that many bytes of extra CAs, and then the keys to type.
# `script` gives the command a pty. The engine's own would outlive our input, and leave the container behind.
set -eu
head -c "$1" >/tmp/extra-ca.pem
[ "$1" = 0 ] || export NODE_EXTRA_CA_CERTS=/tmp/extra-ca.pem
mkfifo /tmp/keys
cat <&0 >/tmp/keys &
# So wide that no line wraps.
script -qfec "stty cols 2000 rows 60; exec $2" /dev/null </tmp/keys &
wait -n
