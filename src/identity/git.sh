# shellcheck shell=dash
# Stands in for git, so that commands that make a commit run hook.sh. A hook in the repository or a core.hooksPath in
# the config would not do: projects replace both, and pre-commit and Git LFS cannot install theirs under ours.
set -f
IFS=:
for walledbox_folder in $PATH /usr/bin; do
  walledbox_git=${walledbox_folder:-.}/git
  [ -f "$walledbox_git" ] && [ -x "$walledbox_git" ] && ! [ "$walledbox_git" -ef "$0" ] && break
done
unset IFS

# Arguments: how many of git's own options come first, and those options.
is_alias() {
  walledbox_left=$1
  shift
  for walledbox_word; do
    shift
    [ $((walledbox_left -= 1)) -lt 0 ] || set -- "$@" "$walledbox_word"
  done
  "$walledbox_git" "$@" config --get "alias.$walledbox_command" >/dev/null 2>&1
}

walledbox_options=0 walledbox_command='' walledbox_is_value=''
for walledbox_word; do
  case $walledbox_is_value$walledbox_word in
    -C | -c | --git-dir | --work-tree | --namespace | --config-env | --attr-source) walledbox_is_value=-yes ;;
    -*) walledbox_is_value='' ;;
    *) walledbox_command=$walledbox_word && break ;;
  esac
  walledbox_options=$((walledbox_options + 1))
done

case $walledbox_command in
  commit | merge | pull | revert | rebase) ;;
  submodule) case " $* " in *" foreach "*) ;; *) exec "$walledbox_git" "$@" ;; esac ;;
  '' | status | diff | log | show | add | config | rev-parse | ls-files) exec "$walledbox_git" "$@" ;;
  *) is_alias $walledbox_options "$@" || exec "$walledbox_git" "$@" ;;
esac

# Ours comes last among git's options, so that it wins.
for walledbox_word; do
  shift
  [ $((walledbox_options -= 1)) -ne -1 ] || set -- "$@" -c "core.hooksPath=$WALLEDBOX_HOOKS"
  set -- "$@" "$walledbox_word"
done
exec "$walledbox_git" "$@"
