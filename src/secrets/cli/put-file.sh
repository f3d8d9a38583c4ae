#!/bin/sh
# Writes standard input to a file that only root can read. Arguments: the workspace, and the file's path in it.
cd "$1" || exit
mkdir -p "$(dirname "./$2")"
rm -f "./$2"
umask 077
cat >"./$2"
