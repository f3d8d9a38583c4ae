#!/bin/sh
# Puts a repository in the workspace. Arguments: the workspace, how (empty, unpack or clone), and the address to clone.
# Nothing that is there already is replaced, and .git comes last, so that its presence means that all arrived.
incoming=$1/.walledbox-incoming
# The lock waits out a copy that an interrupted start left running.
exec 9>/run/walledbox-incoming.lock
flock 9
rm -rf "$incoming"
[ ! -e "$1/.git" ] || { cat >/dev/null; exit 0; }
mkdir "$incoming"
cd "$incoming" || exit
case $2 in
  empty) git init --quiet ;;
  unpack) tar -xzo; cat >/dev/null ;;
  clone) git clone --progress --recurse-submodules -- "$3" . ;;
esac
find . -mindepth 1 -maxdepth 1 ! -name .git ! -exec test -e '../{}' -o -L '../{}' ';' -exec mv -t .. {} +
mv .git ..
cd ..
rm -rf "$incoming"
git update-index -q --refresh >/dev/null || true
