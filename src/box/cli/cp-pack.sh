#!/bin/sh
# Writes the file or folder $1 as a tar.
cd "$(dirname "$1")" && exec tar -c --hard-dereference -- "$(basename "$1")"
