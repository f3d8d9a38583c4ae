#!/bin/sh
# Unpacks a tar that holds $2, as `docker cp` would: into $1 if that is a folder, and otherwise under the name $1.
if [ -d "$1" ]; then exec tar -xzo -C "$1"; fi
mkdir -p "$(dirname "$1")"
draft=$(mktemp -d -p "$(dirname "$1")")
trap 'rm -rf "$draft"' EXIT
tar -xzo -C "$draft"
mv -T "$draft/$2" "$1"
