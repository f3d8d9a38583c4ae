#!/bin/sh
# Writes standard input to a file that only root can read. Arguments: the workspace, and the file's path in it.
cd "$1" || exit
mkdir -p "$(dirname "./$2")"
# The box may be on another branch, or have older ignore rules than the checkout, and would then commit the file.
if excludes=$(git rev-parse --git-path info/exclude 2>/dev/null); then
  if git --literal-pathspecs ls-files --error-unmatch -- "$2" >/dev/null 2>&1; then
    echo "Git in the box tracks this file, so its values would be committed. Run git rm --cached on it there." >&2
    exit 1
  fi
  if ! git check-ignore -q -- "./$2"; then
    mkdir -p "$(dirname "$excludes")"
    printf '\n/%s\n' "$2" | sed 's/[][*?\\ ]/\\&/g' >>"$excludes"
  fi
fi
rm -f "./$2"
umask 077
cat >"./$2"
