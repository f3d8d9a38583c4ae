#!/bin/sh
# Sets up an engine's mount namespace, and keeps it alive. See machine.ts.
set -eu
system=$1 resolver=$2 sockets=$3 ca=$4

# The engine gets an empty /run, but for the folder of its socket.
mount --bind "$sockets" /mnt
mount -t tmpfs -o mode=755 none /run
mkdir -p "$sockets"
mount --move /mnt "$sockets"
mount -t tmpfs none /dev/shm
mount -t tmpfs -o mode=755 none /var/lib

mount --bind "$system/etc" /etc
mount --bind "$resolver" /etc/resolv.conf
[ ! -e "$ca" ] || mount --bind "$ca" /etc/ssl/certs/ca-certificates.crt
mount --bind "$system/usr" /usr
mount --make-rshared /
echo ready
exec sleep infinity
