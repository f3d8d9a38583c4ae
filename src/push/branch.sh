#!/bin/sh
# Acts on one branch that the owner pushed. It starts in the workspace.
# Arguments: record, move or move_with_files; the branch; the owner's commit; and that function's own.
action=$1 name=$2 branch=refs/heads/$2 commit=$3
shift 3

git() { command git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c gc.auto=0 -c maintenance.auto=false "$@"; }
tip_of() { git for-each-ref --format='%(objectname) %(refname)' "$1" | while read -r id ref; do [ "$ref" != "$1" ] || echo "$id"; done; }
# Gives a commit that is about to lose its ref another one. `pull` does not take a remote's refs for the agent's work.
keep() { git update-ref "refs/remotes/walledbox-kept/$1" "$1"; }

is_being_rewritten() {
  common=$(git rev-parse --git-common-dir)
  for folder in "$common" "$common"/worktrees/*; do
    for file in rebase-merge/head-name rebase-merge/update-refs rebase-apply/head-name BISECT_START; do
      ! grep -qsxF -e "$branch" -e "$name" "$folder/$file" || return 0
    done
  done
  return 1
}

# REF SOCKET. Points the owner's ref at the commit, and prints the facts that decide what becomes of the branch.
record() {
  before=$(tip_of "$1")
  [ -z "$before" ] || echo "before $before"
  if [ -n "$before" ] && ! git merge-base --is-ancestor "$before" "$commit"; then keep "$before" && echo rewritten; fi
  # The owner once pushed `fix` and now `fix/a`, or the reverse. Git cannot hold both.
  git for-each-ref --format='%(objectname) %(refname)' "${1%/"$name"}/" | while read -r id ref; do
    case $ref in "$1"/*) ;; *) case $1 in "$ref"/*) ;; *) continue ;; esac ;; esac
    keep "$id"
    git update-ref --no-deref -d "$ref" "$id"
  done
  git update-ref --no-deref --create-reflog -m "walledbox push" "$1" "$commit"

  tip=$(tip_of "$branch")
  if [ -n "$tip" ]; then
    echo "tip $tip"
    ! git merge-base --is-ancestor "$tip" "$commit" || echo behind
    ! git merge-base --is-ancestor "$commit" "$tip" || echo ahead
  fi
  ! tmux -S "$2" has-session 2>/dev/null || echo launched
  ! is_being_rewritten || echo operation
  worktrees=$(git worktree list --porcelain | grep -cxF "branch $branch") || true
  if [ "$(git symbolic-ref --quiet HEAD)" = "$branch" ]; then
    echo current
    worktrees=$((worktrees - 1))
    for file in MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD sequencer rebase-apply; do
      [ ! -e "$(git rev-parse --git-path $file)" ] || echo operation
    done
    changes=$(git --no-optional-locks status --porcelain --untracked-files=no --ignore-submodules=untracked) || changes=unknown
    [ -z "$changes" ] || echo uncommitted
  fi
  # Moving a branch that is another name for a second one would move that one.
  if [ "$worktrees" -gt 0 ] || git symbolic-ref --quiet "$branch" >/dev/null; then echo worktree; fi
}

# TIP. Fails if the branch has left that commit, which is empty for a new branch.
move() { git update-ref --create-reflog -m "walledbox push" "$branch" "$commit" "$1"; }

# OLD NEW. A submodule that stayed behind would look changed, and the next `git commit -a` would undo the owner's update.
update_submodules() {
  git -c core.quotePath=false diff-tree -r --no-renames --ignore-submodules=none "$1" "$2" | while read -r was mode old new _ path; do
    [ "$mode" = 160000 ] || continue
    if [ "$was" != :160000 ]; then
      GIT_ALLOW_PROTOCOL=none git --literal-pathspecs submodule --quiet update --init --recursive --checkout --no-fetch -- "$path" &&
        git --literal-pathspecs submodule --quiet sync --recursive -- "$path" || exit
    elif [ -e "$path/.git" ]; then
      (cd "./$path" && keep "$old" && git checkout --quiet --no-overwrite-ignore --no-recurse-submodules --detach "$new" &&
        update_submodules "$old" "$new") || exit
    fi
  done
}

# TIP. Git refuses to replace a file that it does not track, and with this option an ignored one too.
move_with_files() {
  [ "$(git symbolic-ref HEAD)" = "$branch" ]
  # An LFS file that cannot be had stays a pointer. Otherwise git would stop with half of the files written.
  export GIT_REFLOG_ACTION="walledbox push" GIT_LFS_SKIP_DOWNLOAD_ERRORS=1 GIT_TERMINAL_PROMPT=0
  if [ -n "$1" ]; then
    git merge --quiet --ff-only --no-overwrite-ignore --no-squash --no-autostash "$commit" >&2
  else
    git checkout --quiet --no-overwrite-ignore --no-recurse-submodules -b "$name" "$commit"
  fi
  complaint=$(update_submodules "${1:-$(git hash-object -t tree /dev/null)}" "$commit" 2>&1) || echo "${complaint:-It failed.}"
}

"$action" "$@"
