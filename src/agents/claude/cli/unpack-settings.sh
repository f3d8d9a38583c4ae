#!/bin/sh
# Unpacks the archive on standard input, and merges the file named in $1 into settings.json. Replaced files are kept.
mkdir -p /root/.claude
cd /root/.claude || exit
tar -xo --backup=numbered
[ -e "$1" ] || exit 0
[ -s settings.json ] || echo '{}' >settings.json
jq -s '.[0] * .[1]' settings.json "$1" >settings.new
mv --backup=numbered settings.new settings.json
rm "$1"
