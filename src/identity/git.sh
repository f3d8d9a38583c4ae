# shellcheck shell=dash
# Stands in for git, so that commands that make a commit run hook.sh. A hook in the repository or a core.hooksPath in
# the config would not do: projects replace both, and pre-commit and Git LFS cannot install theirs under ours.
set -f
IFS=:
# The first git that comes after this one in PATH. An earlier one may be a project's own wrapper, which called this one.
walledbox_git=''
for walledbox_folder in $PATH /usr/bin; do
  walledbox_file=${walledbox_folder:-.}/git
  if [ "$walledbox_file" -ef "$0" ]; then
    walledbox_git='' walledbox_is_past=yes
  elif [ -z "$walledbox_git" ] && [ -f "$walledbox_file" ] && [ -x "$walledbox_file" ]; then
    walledbox_git=$walledbox_file
  fi
done
unset IFS
[ -n "${walledbox_is_past-}" ] || walledbox_git=/usr/bin/git

# Arguments: a git command as one string, and then the command line, of which only git's own options are used.
ask() {
  walledbox_question=$1 walledbox_left=$walledbox_options
  shift
  for walledbox_word; do
    shift
    [ $((walledbox_left -= 1)) -lt 0 ] || set -- "$@" "$walledbox_word"
  done
  # shellcheck disable=SC2086
  "$walledbox_git" "$@" $walledbox_question 2>/dev/null </dev/null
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

walledbox_hooks=$WALLEDBOX_HOOKS/all
case $walledbox_command in
  commit | merge | pull | revert | rebase)
    # Two hooks run for every ref and every write of the index. Few projects have them, and the rest need not wait.
    walledbox_own=$(ask "rev-parse --path-format=absolute --git-path hooks" "$@")
    [ -e "$walledbox_own/reference-transaction" ] || [ -e "$walledbox_own/post-index-change" ] ||
      walledbox_hooks=$WALLEDBOX_HOOKS/usual
    ;;
  submodule) case " $* " in *" foreach "*) ;; *) exec "$walledbox_git" "$@" ;; esac ;;
  '' | status | diff | log | show | add | config | rev-parse | ls-files) exec "$walledbox_git" "$@" ;;
  *) ask "config --get alias.$walledbox_command" "$@" >/dev/null || exec "$walledbox_git" "$@" ;;
esac

# Ours comes last among git's options, so that it wins.
for walledbox_word; do
  shift
  [ $((walledbox_options -= 1)) -ne -1 ] || set -- "$@" -c "core.hooksPath=$walledbox_hooks"
  set -- "$@" "$walledbox_word"
done
exec "$walledbox_git" "$@"
