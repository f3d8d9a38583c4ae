# shellcheck shell=bash disable=SC1090 # The files are the box's own.
# Prints PATH as the shell's start-up files leave it, even if one of them exits. Argument: the folder /etc/profile.d.
exec 97>&1 >/dev/null
trap 'printf "%s\n" "$PATH" >&97' EXIT
for walledbox_file in "$1"/*.sh; do
  # Completions are slow to load.
  [[ $walledbox_file == *completion* ]] || . "$walledbox_file"
done
# Installers write to either kind of file, and a login file need not read ~/.bashrc.
for walledbox_file in ~/.bash_profile ~/.bash_login ~/.profile; do
  [ -r "$walledbox_file" ] || continue
  . "$walledbox_file"
  break
done
. ~/.bashrc
# One of them may have set a trap of its own.
printf '%s\n' "$PATH" >&97
