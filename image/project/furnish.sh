#!/bin/sh
set -eu
cd /usr/local/lib/walledbox
if ! command -v apt-get >/dev/null; then
  echo "This image is not based on Debian or Ubuntu." >&2
  exit 1
fi

wanted="bash ca-certificates curl git git-lfs iproute2 jq less ncurses-term perl procps restic runit socat tmux $*"
missing=$(for name in $wanted; do dpkg --status "$name" >/dev/null 2>&1 || echo "$name"; done)
[ -z "$missing" ] || sh install-packages.sh $missing
[ -d /walledbox ] || sh lay-out.sh

# Commands in a box get a fixed PATH, so the image's own programs are linked into it.
echo "$PATH" | tr : '\n' | grep -vxE '(/usr(/local)?)?/s?bin' | while read -r folder; do
  for program in "$folder"/*; do
    [ ! -f "$program" ] || [ -e "/usr/local/bin/${program##*/}" ] || ln -sf "$program" /usr/local/bin/
  done
done
