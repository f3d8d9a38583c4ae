#!/usr/bin/env bash
# Installs walledbox for this user, with no root:  bash install.sh [SOURCE]
# SOURCE, or WALLEDBOX_SOURCE, is the address or folder of walledbox's git repository. Run from a checkout, it is that one.
# Everything is inside the braces, so a download that was cut off does nothing.
{
  set -euo pipefail
  fail() {
    printf 'walledbox was not installed: %s\n' "$1" >&2
    exit 1
  }

  program=${XDG_DATA_HOME:-$HOME/.local/share}/walledbox/program
  bin=$HOME/.local/bin
  source=${1:-${WALLEDBOX_SOURCE:-}}
  script=${BASH_SOURCE[0]:-}
  if [ -z "$source" ] && [ -f "$script" ] && [ -e "$(dirname "$script")/.git" ]; then source=$(cd "$(dirname "$script")" && pwd); fi

  case $(uname -s) in Linux | Darwin) ;; *) fail "it runs on Linux, macOS and WSL. On Windows, run this in WSL." ;; esac
  command -v git >/dev/null || fail "git is missing. Install it, then run this again."
  node -e 'const [a, b] = process.versions.node.split(".").map(Number); process.exit(a > 20 || (a === 20 && b >= 19) ? 0 : 1)' 2>/dev/null </dev/null &&
    command -v npm >/dev/null || fail "it needs Node 20.19 or later, with npm. Install that, then run this again."

  if [ -e "$program/.git" ]; then
    origin=$(git -C "$program" remote get-url origin)
    [ ! -d "$source" ] || source=$(cd "$source" && pwd)
    [ -z "$source" ] || [ "$source" -ef "$program" ] || git -C "$program" remote set-url origin -- "$source"
    git -C "$program" pull --quiet --ff-only --no-rebase </dev/null || {
      git -C "$program" remote set-url origin -- "$origin"
      fail "$program cannot be moved forward. It is as it was."
    }
  else
    [ -n "$source" ] || fail "it is not in a clone of walledbox. Run it there, or set WALLEDBOX_SOURCE to the address of walledbox's git repository."
    [ ! -e "$program" ] || fail "$program is in the way."
    mkdir -p "${program%/*}"
    rm -rf "$program.new"
    git clone --quiet -- "$source" "$program.new" </dev/null || fail "$source could not be cloned."
    mv "$program.new" "$program"
  fi
  "$program/scripts/refresh" </dev/null || fail "the build failed. Run this again to carry on."

  [ ! -e "$bin/walledbox" ] || [ -L "$bin/walledbox" ] || fail "$bin/walledbox is in the way."
  mkdir -p "$bin"
  ln -sfn "$program/walledbox" "$bin/walledbox"

  add_line() {
    mkdir -p "${1%/*}"
    grep -qsxF "$2" "$1" || printf '\n%s\n' "$2" >>"$1"
  }
  on_path='case ":$PATH:" in *":$HOME/.local/bin:"*) ;; *) export PATH="$HOME/.local/bin:$PATH" ;; esac'
  shell=${SHELL:-bash}
  shell=${shell##*/}
  case $shell in
    fish)
      file=${XDG_CONFIG_HOME:-$HOME/.config}/fish/conf.d/walledbox.fish
      add_line "$file" 'contains $HOME/.local/bin $PATH; or set -gx PATH $HOME/.local/bin $PATH'
      add_line "$file" "$("$bin/walledbox" completions fish </dev/null)"
      ;;
    bash | zsh)
      file=$HOME/.bashrc
      # A Mac's terminal starts login shells, which read only the first of these that exists.
      [ "$(uname -s)" = Linux ] || for file in ~/.bash_profile ~/.bash_login ~/.profile; do [ ! -e "$file" ] || break; done
      [ "$shell" = bash ] || file=${ZDOTDIR:-$HOME}/.zshrc
      "$bin/walledbox" completions "$shell" </dev/null >"${program%/*}/completions.$shell"
      add_line "$file" "$on_path"
      add_line "$file" "$(printf '[ -z "${BASH_VERSION:-}${ZSH_VERSION:-}" ] || [ ! -f %q ] || . %q' "${program%/*}/completions.$shell" "${program%/*}/completions.$shell")"
      ;;
    *) add_line "$HOME/.profile" "$on_path" ;;
  esac

  echo "walledbox $("$bin/walledbox" --version </dev/null) is installed in $program."
  "$bin/walledbox" engine </dev/null || echo "It needs that engine before it can make a box." >&2
  case ":$PATH:" in
    *":$bin:"*) echo "Next, in your project's folder: walledbox" ;;
    *) echo "Next, in a new terminal and in your project's folder: walledbox" ;;
  esac
}
