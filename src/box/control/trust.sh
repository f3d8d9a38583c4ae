#!/bin/sh
# Adds the certificates in some files to the box's own bundle. Arguments: a hash of them, and the files.
folder=/usr/local/share/ca-certificates/walledbox
hash=$1
shift
[ -s "$1" ] || [ -s "${2-}" ] || [ -d $folder ] || exit 0
rm -rf $folder && mkdir -p $folder
awk 1 "$@" | csplit --quiet --elide-empty-files --prefix=$folder/extra- --suffix-format="$hash-%d.crt" - '/BEGIN/' '{*}'
update-ca-certificates
# Chromium and Chrome do not read that bundle. They take authorities from a policy.
for policies in /etc/chromium/policies/managed /etc/opt/chrome/policies/managed; do
  mkdir -p $policies
  awk 'BEGIN { printf "{\"CACertificates\": [" } /-BEGIN/ { printf "%s\"", n++ ? ", " : ""; next }
    /-END/ { printf "\""; next } { printf "%s", $0 } END { print "]}" }' "$@" >$policies/walledbox.json
done
