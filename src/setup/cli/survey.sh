#!/bin/sh
# Says what a guess of the set-up needs to know. Usage: TOOLS FILE_NAMES FOLDER...
# Prints "missing TOOL" for each tool that is not there, and "file FOLDER_INDEX NAME BASE64" for each file that is.
tools=$1 names=$2 index=0
shift 2
for tool in $tools; do command -v "$tool" >/dev/null || echo "missing $tool"; done
for folder; do
  for name in $names; do
    [ ! -f "./$folder/$name" ] || echo "file $index $name $(head -c 65536 "./$folder/$name" | base64 -w 0)"
  done
  index=$((index + 1))
done
