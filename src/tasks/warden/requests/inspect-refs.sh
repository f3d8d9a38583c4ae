# shellcheck shell=bash
# Says what the repository in $1 knows of a task's branch, $2, and of its base, $3. Either may be empty.
cd "$1" || exit
branch=$2 base=$3

if [ -n "$base" ]; then
  git rev-parse --quiet --verify "$base^{commit}" >/dev/null ||
    git rev-parse --quiet --verify "refs/remotes/origin/$base^{commit}" >/dev/null ||
    echo "no-base"
fi
[ -n "$branch" ] || exit 0

# This prints another name for a shorthand such as @{-1}.
if [ "$branch" = @ ] || [ "$(git check-ref-format --branch "$branch" 2>/dev/null)" != "$branch" ]; then
  echo "invalid"
  exit 0
fi
if default=$(git symbolic-ref --quiet refs/remotes/origin/HEAD); then
  echo "default ${default#refs/remotes/origin/}"
else
  git for-each-ref --format='default %(refname:lstrip=2)' refs/heads/main refs/heads/master
fi
if current=$(git symbolic-ref --quiet HEAD); then echo "checked-out ${current#refs/heads/}"; fi
git for-each-ref --format='branch %(refname:lstrip=2)' "refs/heads/${branch%%/*}"
