#!/bin/sh
# Writes files, and prints a new key and certificate. Arguments: a folder, the names to certify, then each file and its text.
cd "$1" || exit
names=$2
shift 2
while [ $# -gt 0 ]; do printf %s "$2" >"$1"; shift 2; done
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj '/CN=walledbox check' \
  -addext "subjectAltName=$names" -keyout -
[ ! -e /proc/sys/net/ipv6 ] || echo has-ipv6
