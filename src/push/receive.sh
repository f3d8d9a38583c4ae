#!/bin/sh
# Takes the owner's objects into a repository of the box, and moves no branch. It starts in the workspace.
# Arguments: survey or receive, and then the name and the path of each submodule on the way to the repository.

# The commits that need not be sent, and those whose parents a shallow clone lacks.
survey() {
  [ -e "$GIT_DIR/HEAD" ] || exit 0
  git rev-list --no-walk --all | head -n 5000
  git rev-list --max-count=5000 --all
  [ ! -e "$GIT_DIR/shallow" ] || sed 's/^/shallow /' "$GIT_DIR/shallow"
}

lacks_parent() {
  git cat-file commit "$1" | sed -n '/^$/q; s/^parent //p' |
    GIT_ALLOW_PROTOCOL=none git cat-file --batch-check 2>&1 | grep -qv ' commit [0-9]*$'
}

update_shallow() {
  [ -s "$incoming/shallow" ] || [ -s "$incoming/deepened" ] || return 0
  {
    [ ! -e "$GIT_DIR/shallow" ] || grep -vxFf "$incoming/deepened" "$GIT_DIR/shallow" || true
    while read -r commit; do ! lacks_parent "$commit" || echo "$commit"; done <"$incoming/shallow"
  } | sort -u >"$incoming/new-shallow"
  if [ -s "$incoming/new-shallow" ]; then mv "$incoming/new-shallow" "$GIT_DIR/shallow"; else rm -f "$GIT_DIR/shallow"; fi
}

# The archive on standard input is unpacked whole before any of it is used.
receive() {
  # The lock waits out a copy that an interrupted push left running.
  exec 9<"$top"
  flock 9
  incoming=$top/walledbox-incoming
  rm -rf "$incoming"
  mkdir "$incoming"
  trap 'rm -rf "$incoming"' EXIT
  tar -xzo -C "$incoming"
  cat >/dev/null

  if [ ! -e "$GIT_DIR/HEAD" ]; then
    # A new submodule, where `git submodule update` looks for it.
    mkdir -p "$GIT_DIR"
    (unset GIT_WORK_TREE && git init --quiet --bare --object-format="$format" && git config core.bare false)
  fi
  if [ -d "$incoming/.git/lfs" ]; then cp -rlf "$incoming/.git/lfs" "$GIT_DIR"; fi
  promisor=
  if [ -e "$incoming/partial" ] && git config --get-regexp '\.promisor$|^extensions\.partialclone$' >/dev/null; then
    promisor=--promisor
  fi
  [ ! -e "$incoming/pack" ] || git index-pack --stdin $promisor <"$incoming/pack" >/dev/null
  update_shallow
  git rev-list --quiet --objects --missing=allow-promisor --stdin --not --all <"$incoming/tips"
  # No branch leads to a submodule's commits.
  [ "$GIT_DIR" = "$top" ] || sed 's|.*|update refs/remotes/walledbox-kept/& &|' "$incoming/tips" | git update-ref --stdin
}

action=$1
shift
top=$(git rev-parse --path-format=absolute --git-common-dir)
format=$(git rev-parse --show-object-format)
folder=$top tree=$PWD
while [ $# -gt 0 ]; do
  tree=$tree/$2
  if [ -e "$tree/.git" ]; then folder=$(git rev-parse --resolve-git-dir "$tree/.git"); else folder=$folder/modules/$1; fi
  shift 2
done
# A submodule that is not checked out may name a work tree that is gone.
export GIT_DIR="$folder" GIT_WORK_TREE="$PWD"
"$action"
