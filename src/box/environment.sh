# shellcheck shell=sh disable=SC2154 # environment-file.ts puts the variables first.
# Sourced before each of the project's commands, and by login shells. It must never fail, print or read input.

# The start-up files run in a shell of their own, so that one which exits, hangs or asks a question harms no command.
# That shell is interactive, since a usual ~/.bashrc stops early otherwise, and setsid keeps it off the terminal.
walledbox_ask_shell() {
  {
    WALLEDBOX_ASKING=1 HISTFILE=/dev/null timeout -s KILL "$walledbox_seconds" \
      setsid bash --norc --noprofile +o history -ic "$walledbox_probe" bash "$walledbox_profiles" </dev/null
    echo
    # The answer ends with its first line, since a program that those files started may keep the pipe open.
  } | head -n 1
} 2>/dev/null

walledbox_has() { case ":$PATH:" in *":$1:"*) ;; *) return 1 ;; esac }

# Adds each folder of a list that PATH lacks.
walledbox_append() {
  while [ -n "$1" ]; do
    walledbox_has "${1%%:*}" || PATH=$PATH:${1%%:*}
    case $1 in *:*) set -- "${1#*:}" ;; *) set -- "" ;; esac
  done
}

# That shell reads this file too, through the link. So do a repair's login shells, which must not depend on it.
if [ -z "${WALLEDBOX_ASKING-}${WALLEDBOX_REPAIR-}" ]; then
  # toolchains/control/toolchains.sh writes this file. Each folder in walledbox_tools ends with a colon.
  walledbox_tools=''
  # shellcheck disable=SC1090
  [ -n "${WALLEDBOX_WITHOUT_TOOLCHAINS-}" ] || [ ! -r "$walledbox_toolchains" ] || command . "$walledbox_toolchains" || true
  export PATH="$walledbox_tools$walledbox_path"
  # Debian's /etc/profile replaces PATH. The link is made here, since a restore or a rebuild can take it away.
  [ -L "$walledbox_profiles/zz-walledbox.sh" ] ||
    ln -s "$walledbox_self" "$walledbox_profiles/zz-walledbox.sh" 2>/dev/null || true
  walledbox_answer=$(walledbox_ask_shell) || true
  # The kernel starts no program that has a variable of 128 KiB.
  [ ${#walledbox_answer} -gt 30000 ] || PATH=${walledbox_answer:-$PATH}
  [ -z "$walledbox_tools" ] || walledbox_has "${walledbox_tools%%:*}" || PATH=$walledbox_tools$PATH
  walledbox_append "$walledbox_path"
  # Another git, such as conda's, must not hide the one that adds the trailer.
  # shellcheck disable=SC3013 # dash has -ef.
  [ ! -x "$walledbox_git" ] || [ "$(command -v git)" -ef "$walledbox_git" ] || PATH=${walledbox_git%/*}:$PATH
  # The gate writes this file, for a box that has secrets.
  # shellcheck disable=SC1090
  [ ! -r "$walledbox_secrets" ] || command . "$walledbox_secrets" || true
fi
unset -f walledbox_ask_shell walledbox_has walledbox_append
unset walledbox_answer walledbox_git walledbox_path walledbox_probe walledbox_profiles walledbox_seconds walledbox_self
unset walledbox_secrets walledbox_toolchains walledbox_tools
