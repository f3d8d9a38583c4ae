#!/bin/bash
# Prints the commit that a task starts from. Usage: WORKSPACE REVISION [URL]
# With the address of a repository, a branch that is merely behind its namesake there gives way to that.
cd "$1" || exit
revision=$2 url=$3
git() { command git -c core.hooksPath=/dev/null "$@"; }
resolve() { git rev-parse -q --verify --end-of-options "$1^{commit}"; }
start=$(resolve "$revision" || resolve "refs/remotes/origin/$revision" || true)

name=$(git rev-parse -q --verify --symbolic-full-name --end-of-options "$revision" 2>/dev/null || true)
case $name in
  refs/heads/*) name=${name#refs/heads/} ;;
  refs/remotes/origin/*) name=${name#refs/remotes/origin/} ;;
  *) if [ -z "$name" ] && ! resolve "$revision" >/dev/null; then name=${revision#origin/}; else name=''; fi ;;
esac
if [ -n "$url" ] && [ -n "$name" ]; then
  fetched=refs/walledbox-task/fetched-$$
  if timeout 240 git fetch -q --no-tags --no-write-fetch-head --no-recurse-submodules "$url" "+refs/heads/$name:$fetched" 2>/dev/null; then
    if [ -z "$start" ] || git merge-base --is-ancestor "$start" "$fetched"; then start=$(resolve "$fetched"); fi
    git update-ref -d "$fetched"
  fi
fi

if [ -z "$start" ] && [ "$revision" = HEAD ]; then
  # The repository has no commit yet. All its tasks get the same first one, so that they can be merged.
  export GIT_{AUTHOR,COMMITTER}_DATE='2000-01-01T00:00:00Z'
  start=$(git commit-tree --no-gpg-sign -m 'Start the repository' "$(git mktree </dev/null)")
fi
echo "$start"
