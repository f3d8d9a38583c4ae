#!/bin/bash
# Makes and removes the worktrees of tasks and of their checks. Usage: WORKSPACE FOLDER FUNCTION ARGUMENT...
# FOLDER.new exists while the folder holds nothing of an agent's, so that a half-made one can be thrown away.
workspace=$1 folder=$2
shift 2
git() { command git -c core.hooksPath=/dev/null -c submodule.recurse=false "$@"; }
cd "$workspace" || exit
common=$(realpath "$(git rev-parse --git-common-dir)")

# Git's list of worktrees and its config cannot be changed by two at once.
locked() { (flock 9 && "$@" 9<&-) 9<"$common"; }

# Git's own folder for this worktree. `worktree prune` would touch the others too.
registrations() { grep -lsxF "$folder/.git" "$common"/worktrees/*/gitdir | sed 's|/gitdir$||' || true; }

unregister() {
  local named=$common/worktrees/${folder##*/}
  registrations | xargs -rd '\n' rm -rf
  # A crash while git's folder is made or removed can leave it without the file that says whose it is.
  [ -s "$named/gitdir" ] || rm -rf "$named"
}

remove() {
  mkdir -p "${folder%/*}"
  : >"$folder.new"
  rm -rf "$folder"
  locked unregister
  rm "$folder.new"
}

# FROM TO. Submodules are copied from the workspace, which may have commits, or access, that the network does not give.
add_submodules() {
  local entry path commit url
  [ -f "$2/.gitmodules" ] || return 0
  while IFS= read -rd '' entry; do
    path=${entry#*$'\t'} commit=$(cut -d ' ' -f 3 <<<"${entry%%$'\t'*}")
    if [ -e "$1/$path/.git" ]; then
      git clone -q --no-checkout "$1/$path" "$2/$path"
      git -C "$2/$path" config lfs.storage "$(git -C "$1/$path" rev-parse --absolute-git-dir)/lfs"
      if url=$(git -C "$1/$path" config remote.origin.url); then git -C "$2/$path" config remote.origin.url "$url"; fi
      git -C "$2/$path" cat-file -e "$commit" || git -C "$2/$path" fetch -q origin "$commit"
      git -C "$2/$path" checkout -q --detach "$commit"
      add_submodules "$1/$path" "$2/$path"
    elif [ ! -d "$1/$path" ]; then
      # It is new. One that the workspace knows and has not checked out is left out here too.
      git -C "$2" submodule -q update --init --recursive -- "$path"
    fi
  done < <(git -C "$2" ls-files -z --stage -t | grep -z '^H 160000 ')
}

# The arguments say what to check out, as for `git worktree add`.
create() {
  remove
  : >"$folder.new"
  locked git worktree add -q --no-checkout "$folder" "$@"
  git -C "$folder" reset -q --hard
  add_submodules "$workspace" "$folder"
}

# Succeeds if an agent may have worked in the folder, and git can still use it.
reopen() {
  local own
  [ -d "$folder" ] && [ ! -e "$folder.new" ] || return 1
  own=$(registrations | head -n 1)
  [ -n "$own" ] || return 1
  [ -e "$folder/.git" ] || echo "gitdir: $own" >"$folder/.git"
  [ "$(git -C "$folder" rev-parse --absolute-git-dir)" -ef "$own" ]
}

# A folder that git has lost track of may hold the only copy of some work.
set_aside() { [ ! -d "$folder" ] || [ -e "$folder.new" ] || mv "$folder" "$(mktemp -ud "$folder.kept-XXXX")"; }

# Prints "ready", or "unsaved" if save-work.sh broke off in it, or else "new" for a worktree that needs its set-up
# commands and then `finish`.
open() {
  if reopen; then
    if [ -s "$(registrations | head -n 1)/walledbox-pending" ]; then echo unsaved; else echo ready; fi
    return
  fi
  set_aside
  create "$1" >&2
  echo new
}

# Prints "ready" if there is a worktree that may have work to save.
find_work() { if reopen; then echo ready; else set_aside; fi; }

# Each file by name, so that an agent's own files beside it still count. A large folder is named as a whole.
list_leftovers() {
  local path
  git ls-files -z --others --exclude-standard --directory --no-empty-directory | while IFS= read -rd '' path; do
    if [ "$(git --literal-pathspecs ls-files --others --exclude-standard -- "$path" | wc -l)" -gt 100 ]; then printf '%s\0' "$path"
    else git --literal-pathspecs ls-files -z --others --exclude-standard -- "$path"; fi
  done | sed -z 's/[][*?\\ ]/\\&/g; s/\n/?/g; s|^|/|' | tr '\0' '\n'
}

# Hides what the set-up commands left in the current repository from `git add`, in this worktree alone.
hide_leftovers() {
  local leftovers excludes usual
  leftovers=$(list_leftovers)
  git reset -q --hard
  [ -n "$leftovers" ] || return 0
  excludes=$(git rev-parse --absolute-git-dir)/walledbox-exclude
  usual=$(git config --path core.excludesFile || echo "${XDG_CONFIG_HOME:-$HOME/.config}/git/ignore")
  printf '%s\n' "$(cat "$usual" 2>/dev/null)" "$leftovers" >"$excludes"
  locked git config extensions.worktreeConfig true
  git config --worktree core.excludesFile "$excludes"
}

# COMMIT is where the branch was before the set-up commands ran.
finish() {
  local path
  cd "$folder" || exit
  git reset -q "$1"
  hide_leftovers
  git ls-files -z --stage | sed -zn 's/^160000 [^\t]*\t//p' | while IFS= read -rd '' path; do
    [ ! -e "$path/.git" ] || (cd "$path" && hide_leftovers)
  done
  rm "$folder.new"
}

"$@"
