#!/bin/sh
# Adds the certificates in a file to the box's own bundle. Arguments: a hash of them, and the file.
folder=/usr/local/share/ca-certificates/walledbox
[ -s "$2" ] || [ -d $folder ] || exit 0
rm -rf $folder && mkdir -p $folder
csplit --quiet --elide-empty-files --prefix=$folder/extra- --suffix-format="$1-%d.crt" "$2" '/BEGIN/' '{*}'
update-ca-certificates
# Chromium and Chrome do not read that bundle. They take authorities from a policy.
for policies in /etc/chromium/policies/managed /etc/opt/chrome/policies/managed; do
  mkdir -p $policies
  awk 'BEGIN { printf "{\"CACertificates\": [" } /-BEGIN/ { printf "%s\"", n++ ? ", " : ""; next }
    /-END/ { printf "\""; next } { printf "%s", $0 } END { print "]}" }' "$2" >$policies/walledbox.json
done
