# shellcheck shell=dash
# Every git hook, under its own name. It runs the project's hook of that name, and adds the trailer to a message.

# Without the option that git.sh added, git finds the project's hooks, and they see the config that they expect.
# Git before 2.31 has no quotes around the equals sign.
for ours in "'='$WALLEDBOX_HOOKS/usual" "'='$WALLEDBOX_HOOKS/all" "=$WALLEDBOX_HOOKS/usual" "=$WALLEDBOX_HOOKS/all"; do
  ours="'core.hooksPath$ours'"
  while :; do
    case ${GIT_CONFIG_PARAMETERS-} in
      *"$ours"*) GIT_CONFIG_PARAMETERS=${GIT_CONFIG_PARAMETERS%%"$ours"*}${GIT_CONFIG_PARAMETERS#*"$ours"} ;;
      " "*) GIT_CONFIG_PARAMETERS=${GIT_CONFIG_PARAMETERS# } ;;
      *) break ;;
    esac
  done
done
own=$(git rev-parse --git-path "hooks/${0##*/}") || exit
case $own in /*) ;; *) own=./$own ;; esac
[ ! -x "$own" ] || [ "$own" -ef "$0" ] || "$own" "$@" || exit

# `--no-verify` skips commit-msg, and an editor comes after prepare-commit-msg, so both add the trailer.
case ${0##*/}:${2-} in
  prepare-commit-msg:template) exit 0 ;;
  prepare-commit-msg:* | commit-msg:) ;;
  *) exit 0 ;;
esac
! grep -qxF "$WALLEDBOX_TRAILER" "$1" || exit 0
# A rebase or a cherry-pick repeats a commit that someone else may have written.
! git rev-parse --quiet --verify CHERRY_PICK_HEAD >/dev/null || exit 0
# After a conflict there is only REBASE_HEAD, which can outlive its rebase.
[ ! -d "$(git rev-parse --git-path rebase-merge)" ] || ! git rev-parse --quiet --verify REBASE_HEAD >/dev/null || exit 0
# A project's tests make repositories of their own, under names of their own, and may compare the messages.
case "$(git rev-parse --path-format=absolute --git-common-dir) $(git var GIT_AUTHOR_IDENT)" in
  "$WALLEDBOX_WORKSPACE"/* | *"<$WALLEDBOX_EMAIL>"*) ;;
  *) exit 0 ;;
esac

message=$1
set --
# Git says so when it opens no editor. A line such as "#12 is fixed" is then no comment.
[ "${GIT_EDITOR-}" != : ] || set -- -c "core.commentChar=$(printf '\001')"
# Git must still refuse an empty message.
[ -n "$(sed '/^. -* >8 -*$/,$d' "$message" | git "$@" stripspace --strip-comments)" ] || exit 0
[ -z "$(tail -c 1 "$message")" ] || echo >>"$message"
exec git "$@" interpret-trailers --in-place --no-divider --where=end --if-exists=add --if-missing=add \
  --trailer="$WALLEDBOX_TRAILER" "$message"
