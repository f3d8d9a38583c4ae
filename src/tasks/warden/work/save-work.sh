#!/bin/bash
# Commits all that is in a task's worktree on its branch, and leaves that checked out. It uses git's plumbing, which
# runs no hook. Prints each inner repository whose work has no other home. Usage: WORKSPACE FOLDER BRANCH MESSAGE
workspace=$1 folder=$2 branch=refs/heads/$3 message=$4
shopt -s inherit_errexit
git() { command git -c core.hooksPath=/dev/null -c submodule.recurse=false -c rerere.enabled=false "$@"; }
gitlinks() { git ls-files -z --stage | sed -zn 's/^160000 [^\t]*\t//p'; }
inner_repositories() { git ls-files -z --others --exclude-standard | sed -zn 's|/$||p'; }

# Prints a commit of the files, with the parents that are given, or else the only parent if nothing differs from it.
commit_files() {
  local tree parent path options=() left_out=()
  [ "$(git config --bool core.sparseCheckout)" != true ] || options=(--sparse)
  # Git would record a repository that is no submodule as a link that nobody can follow.
  while IFS= read -rd '' path; do left_out+=(":(exclude,literal)$path"); done < <(inner_repositories)
  git add -A "${options[@]}" -- . "${left_out[@]}" >&2
  tree=$(git write-tree)
  if [ $# = 1 ] && [ "$tree" = "$(git rev-parse "$1^{tree}")" ]; then echo "$1" && return; fi
  options=()
  for parent; do options+=(-p "$parent"); done
  git commit-tree --no-gpg-sign -m "$message" "${options[@]}" "$tree"
}

# HOME is the current repository's counterpart in the workspace. A submodule's commits are kept on a branch there.
save_submodules() {
  local path commit
  inner_repositories | tr '\0' '\n'
  gitlinks | while IFS= read -rd '' path; do
    [ -e "$path/.git" ] || continue
    (
      cd "$path" || exit
      rm -f "$(git rev-parse --git-path index.lock)"
      save_submodules "$1/$path"
      commit=$(commit_files "$(git rev-parse HEAD)")
      git update-ref HEAD "$commit"
      if [ ! -e "$1/$path/.git" ]; then
        [ -z "$(git rev-list -n 1 HEAD --not --remotes)" ] || echo "$path"
      elif [ -z "$(git -C "$1/$path" rev-list -n 1 "$commit" --not --all 2>&1)" ]; then :
      else git -C "$1/$path" fetch -q --no-tags --no-write-fetch-head --no-recurse-submodules "$PWD" "+HEAD:$branch"; fi
    )
  done
}

was_made_here() {
  git log -g --format='%H %gs' HEAD | grep -E "^$1 (commit|cherry-pick|revert|am|walledbox|(merge|pull).*Merge made|rebase.*\((pick|continue|reword|edit|squash|fixup)\))" >/dev/null
}

# The branch still has its own side of a conflict that a rebase stopped at.
drop_conflict_markers() {
  local path
  git diff -z --name-only --diff-filter=U | while IFS= read -rd '' path; do
    if grep -qs '^<<<<<<< ' -- "$path"; then git --literal-pathspecs checkout -q "$branch" -- "$path" || true; fi
  done
}

cd "$folder" || exit
own=$(git rev-parse --absolute-git-dir)
rm -f "$own/index.lock" "$own/HEAD.lock" "$(git rev-parse --git-path "$branch.lock")"
# What is still to be brought to the branch, should this script be cut short.
pending=$own/walledbox-pending

if [ ! -s "$pending" ]; then
  save_submodules "$workspace"
  tip=$(git rev-parse -q --verify "$branch" || git rev-parse HEAD)
  head=$(git rev-parse -q --verify HEAD || echo "$tip")
  if [ -d "$own/rebase-merge" ] || [ -d "$own/rebase-apply" ]; then drop_conflict_markers; fi
  mapfile -t merging < <(cat "$own/MERGE_HEAD" 2>/dev/null)
  work=$(commit_files "$head" "${merging[@]}")
  if [ "$head" = "$tip" ]; then how=forward
  elif ! was_made_here "$head"; then
    # The agent was only visiting that commit, which may be another task's.
    if [ "$work" = "$head" ]; then how=forward work=$tip; else how=pick; fi
  elif git merge-base --is-ancestor "$tip" "$head"; then how=forward
  else how=merge; fi
  echo "$how $tip $work" >"$pending"
fi

read -r how tip work <"$pending"
rm -rf "$own"/{rebase-merge,rebase-apply,sequencer} "$own"/BISECT_*
if [ "$how" != forward ]; then
  git checkout -q -f --detach "$tip"
  # Where both changed the same lines, the later work wins. Exit 1 is a conflict over a whole file, which is kept.
  if [ "$how" = pick ]; then
    git cherry-pick -n -m 1 -X theirs "$work" >&2 || [ $? = 1 ]
    work=$(commit_files "$tip")
  else
    git merge -q --no-commit --no-ff --allow-unrelated-histories -X theirs "$work" >&2 || [ $? = 1 ]
    work=$(commit_files "$tip" "$work")
  fi
fi
git update-ref -m 'walledbox: save the work' "$branch" "$work"
git symbolic-ref HEAD "$branch"
git reset -q --hard
rm "$pending"
